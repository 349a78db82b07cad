package admin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/internal/store"
)

// mostChoices is how many a refusal lists.
const mostChoices = 10

// identity is how a row is named, and what tells it from another with its id.
type identity struct {
	seq       int64
	id, about string
}

// resolve checks that the rows found are exactly those that s names: one for each seq, and
// without seqs one for each id. absent explains an id or a seq that has no row.
func resolve[T any](s Selection, found []T, identify func(T) identity, absent func(name string, f store.Filter) error) error {
	byID, seqs := map[string][]identity{}, map[int64]bool{}
	for _, row := range mapped(found, identify) {
		byID[row.id], seqs[row.seq] = append(byID[row.id], row), true
	}
	f := s.filter()
	for _, seq := range s.Seqs {
		if f.Seqs = []int64{seq}; seqs[seq] {
			continue
		} else if len(s.IDs) == 1 {
			return absent(fmt.Sprintf("the id %s and the seq %d", quote(s.IDs[0]), seq), f)
		}
		return absent(fmt.Sprintf("the seq %d", seq), f)
	}
	for _, id := range s.IDs {
		if f.IDs, f.Seqs = []string{id}, s.Seqs; len(byID[id]) == 0 {
			return absent("the id "+quote(id), f)
		} else if len(byID[id]) > 1 && len(s.Seqs) == 0 {
			return ambiguous(byID[id])
		}
	}
	return nil
}

func ambiguous(rows []identity) error {
	slices.SortFunc(rows, func(a, b identity) int { return int(a.seq - b.seq) })
	choices := mapped(rows, func(row identity) string { return fmt.Sprintf("seq %d (%s)", row.seq, row.about) })
	return refuse(ErrBadRequest, "the id %s names %d events, so nothing was changed: choose one with --topic if that tells them apart, "+
		"or with --seq (seq or seqs in the API): %s", quote(rows[0].id), len(rows), some(choices))
}

// some joins the first few choices.
func some(choices []string) string {
	if more := len(choices) - mostChoices; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(choices[:mostChoices], ", "), more)
	}
	return strings.Join(choices, ", ")
}
