package admin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/millrace/millrace/internal/store"
)

// ErrorGroup is the blocked events of one topic and consumer, or the failed or failing runs of one kind,
// that have one error. Its JSON names are public.
type ErrorGroup struct {
	Group    string `json:"group"`
	Count    int64  `json:"count"`
	Digest   string `json:"digest"` // changes whenever the members do
	Consumer string `json:"consumer,omitempty"`
	Topic    string `json:"topic,omitempty"`
	Kind     string `json:"kind,omitempty"`
	Error    string `json:"error"`   // with # for each word that holds a digit
	Example  string `json:"example"` // one member's own error
	// State is waiting or late, and Producer is set, if the check of order holds the members. It is failing for runs that have attempts left.
	State    string `json:"state,omitempty"`
	Producer string `json:"producer,omitempty"`

	seqs     []int64
	listedAs string // the state that lists the members
}

// numbered matches what tends to be an event's own: a size, a time, an amount or an id.
var numbered = regexp.MustCompile(`(?:\w+-)*\w*\d\w*(?:-\w+)*`)

// cause is what the members of a group share.
type cause struct {
	consumer, topic, kind, text string
	held                        held
}

// held is what the events that the check of order holds share. Its text has no positions, and the producer's name whole.
type held struct{ state, producer, text string }

// each reads every row in a state that f matches, page by page.
func (t table[Entry]) each(ctx context.Context, state string, f store.Filter, use func(Entry)) error {
	for f.After, f.Limit, f.OnlyCauses = (store.Bookmark{}), MaxLimit, true; ; {
		page, err := t.read(ctx, state, f)
		for _, entry := range page {
			use(entry)
			f.After.Seq = t.describe(entry).seq
		}
		if err != nil || len(page) < f.Limit {
			return err
		}
	}
}

// groups returns the largest first.
func (t table[Entry]) groups(ctx context.Context, f store.Filter) ([]ErrorGroup, error) {
	groups, err := t.groupsIn(ctx, t.stuck, f)
	if err == nil && t.failing != "" {
		var failing []ErrorGroup
		failing, err = t.groupsIn(ctx, t.failing, f)
		groups = append(groups, failing...)
	}
	slices.SortFunc(groups, func(a, b ErrorGroup) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Group, b.Group)) })
	return groups, err
}

func (t table[Entry]) groupsIn(ctx context.Context, state string, f store.Filter) ([]ErrorGroup, error) {
	byCause := map[cause]ErrorGroup{}
	err := t.each(ctx, state, f, func(entry Entry) {
		row := t.describe(entry)
		if row.cause.text == "" { // first in its queue, and yet to be tried
			return
		}
		c := row.cause
		c.text = cmp.Or(c.held.text, numbered.ReplaceAllString(c.text, "#"))
		g, known := byCause[c]
		if !known {
			g = ErrorGroup{
				Group: shortHash(fmt.Sprintf("%q", c)), Consumer: c.consumer, Topic: c.topic, Kind: c.kind, Error: c.text, Example: row.cause.text,
				State: c.held.state, Producer: c.held.producer, listedAs: state,
			}
		}
		g.Count, g.seqs = g.Count+1, append(g.seqs, row.seq)
		byCause[c] = g
	})
	return mapped(slices.Collect(maps.Values(byCause)), func(g ErrorGroup) ErrorGroup {
		g.Digest = shortHash(fmt.Sprint(g.seqs))
		return g
	}), err
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}

// group returns one without members if none has that id.
func (t table[Entry]) group(ctx context.Context, id string, f store.Filter) (ErrorGroup, error) {
	groups, err := t.groups(ctx, f)
	if i := slices.IndexFunc(groups, func(g ErrorGroup) bool { return g.Group == id }); i >= 0 {
		return groups[i], err
	}
	return ErrorGroup{}, err
}

// errorGroups answers the errors verb.
func (t table[Entry]) errorGroups(ctx context.Context, q Query) ([]ErrorGroup, error) {
	f, err := q.failureFilter()
	if err != nil {
		return nil, err
	}
	groups, err := t.groups(ctx, f)
	if err == nil && len(groups) == 0 && t.checkNames != nil {
		err = t.checkNames(ctx, q.Consumer, q.Topic)
	}
	return groups, err
}

func (q Query) failureFilter() (store.Filter, error) {
	q.State, q.After, q.Group = "", "", ""
	_, f, err := q.check([]string{""}, "")
	return f, err
}

// confirmed returns the members of s's group, if they are those that the operator saw.
func (t table[Entry]) confirmed(ctx context.Context, s Selection) ([]Entry, error) {
	f, err := Query{Consumer: s.Consumer, Topic: s.Topic, Kind: s.Kind, Match: s.Match}.failureFilter()
	switch {
	case err != nil:
		return nil, err
	case s.All || len(s.IDs)+len(s.Seqs) > 0:
		return nil, refuse(ErrBadRequest, "give only one of ids, --all and --group")
	case s.Count < 1:
		return nil, refuse(ErrBadRequest, "a group needs the count that was shown for it: give --count")
	}
	switch g, err := t.group(ctx, s.Group, f); {
	case err != nil:
		return nil, err
	case g.Count != s.Count:
		return nil, refuse(store.ErrChanged, "the count of the group %s is now %d, not %d, so nothing was changed: look again", quote(s.Group), g.Count, s.Count)
	case s.Digest != "" && g.Digest != s.Digest:
		return nil, refuse(store.ErrChanged, "the group %s now has other members, so nothing was changed: look again", quote(s.Group))
	default:
		members, err := t.read(ctx, g.listedAs, store.Filter{Seqs: g.seqs, Limit: len(g.seqs)})
		if err == nil && len(members) != len(g.seqs) {
			return nil, store.ErrChanged
		}
		return members, err
	}
}
