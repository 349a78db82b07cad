package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// mostChoices is how many a refusal lists.
const mostChoices = 10

// resolve checks that the rows found are exactly those that s names: one for each seq, and
// without seqs one for each id.
func (t table[Entry]) resolve(ctx context.Context, s Selection, found []Entry) error {
	byID, seqs := map[string][]Entry{}, map[int64]bool{}
	for _, e := range found {
		row := t.describe(e)
		byID[row.id], seqs[row.seq] = append(byID[row.id], e), true
	}
	f := s.filter()
	for _, seq := range s.Seqs {
		if f.Seqs = []int64{seq}; seqs[seq] {
			continue
		} else if len(s.IDs) == 1 {
			return t.absent(ctx, fmt.Sprintf("the id %s and the seq %d", quote(s.IDs[0]), seq), f)
		}
		return t.absent(ctx, fmt.Sprintf("the seq %d", seq), f)
	}
	for _, id := range s.IDs {
		if f.IDs, f.Seqs = []string{id}, s.Seqs; len(byID[id]) == 0 {
			return t.absent(ctx, "the id "+quote(id), f)
		} else if len(byID[id]) > 1 && len(s.Seqs) == 0 {
			return t.ambiguous(id, byID[id])
		}
	}
	return nil
}

func (t table[Entry]) ambiguous(id string, rows []Entry) error {
	slices.SortFunc(rows, func(a, b Entry) int { return cmp.Compare(t.describe(a).seq, t.describe(b).seq) })
	choices := mapped(rows, func(e Entry) string { return fmt.Sprintf("seq %d (%s)", t.describe(e).seq, t.about(e)) })
	return refuse(ErrBadRequest, "the id %s names %d events, so nothing was changed: choose one with --topic if that tells them apart, "+
		"or with --seq (seq or seqs in the API): %s", quote(id), len(rows), some(choices))
}

// some joins the first few choices.
func some(choices []string) string {
	if more := len(choices) - mostChoices; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(choices[:mostChoices], ", "), more)
	}
	return strings.Join(choices, ", ")
}
