package admin

import (
	"cmp"
	"context"
	"encoding/hex"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/config"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	searchstore "github.com/millrace/millrace/internal/store/search"
	"github.com/millrace/millrace/internal/telemetry"
)

// mostRounds is enough to go from a run to its event, from that to its key, and on to the key's correlation ids.
const mostRounds = 4

// account is what one service has told.
type account struct {
	config config.Config
	findings
	subscriptions []subscription
	err           error // it is unknown, and is not asked again
	cut           bool
	// arrivalsCut means that an event with no row among the applied and parked ones may still have one.
	arrivalsCut bool
	unindexed   bool
}

// subscription is a consumer, and what tells whether an event may still reach it.
type subscription struct {
	ConsumerStatus
	startsAt, measuredAt, oldestAt time.Time
}

// Timeline follows a key, an id or a correlation id through all the services, with up to limit rows of each kind in each.
// It fails only if it is wrongly asked.
func (s *Services) Timeline(ctx context.Context, text string, limit int) (Timeline, error) {
	if err := checkSearch(text, limit); err != nil {
		return Timeline{}, err
	}
	accounts := mapped(s.members, func(m *member) account { return account{config: m.config} })
	trail := newTrail(spellings(text), limit)
	for range mostRounds {
		clues := trail.clues()
		accounts = s.askAll(ctx, accounts, func(ctx context.Context, o Operator, a *account) error { return a.readStory(ctx, o, clues, limit) })
		if !trail.follow(accounts) {
			break
		}
	}
	if ids := eventIDs(accounts); len(ids) > 0 {
		accounts = s.askAll(ctx, accounts, func(ctx context.Context, o Operator, a *account) error { return a.readArrivals(ctx, o, ids) })
	}
	return summarize(text, limit, accounts, stepsOf(accounts, time.Now())), nil
}

// askAll has read work on a copy of each account, since a read that was given up on may go on.
func (s *Services) askAll(ctx context.Context, accounts []account, read func(context.Context, Operator, *account) error) []account {
	return inParallel(accounts, func(was account) account {
		if was.err != nil {
			return was
		}
		now, err := ask(ctx, s, was.config.Service, func(ctx context.Context, m *Monitor) (account, error) {
			a := was
			err := read(ctx, m.Operator, &a)
			return a, err
		})
		if err != nil {
			return account{config: was.config, err: err}
		}
		return now
	})
}

func (a *account) readStory(ctx context.Context, o Operator, clues searchstore.Clues, limit int) (err error) {
	a.findings = o.find(ctx, clues)
	a.cut = slices.Contains([]bool{a.delayed.trim(limit), a.outbox.trim(limit), a.parked.trim(limit), a.applied.trim(limit), a.runs.trim(limit)}, true)
	a.unindexed, err = searchstore.NeedsSearchIndexes(ctx, o.Store)
	return cmp.Or(cmp.Or(a.errors()...), err)
}

func (f *finding[Entry]) trim(limit int) (cut bool) {
	cut, f.entries = len(f.entries) > limit, f.entries[:min(len(f.entries), limit)]
	return cut
}

// readArrivals looks for each event by its id. It reads in the order in which an event moves, so
// that one which is handled meanwhile does not look passed over.
func (a *account) readArrivals(ctx context.Context, o Operator, ids []string) (err error) {
	if a.subscriptions, err = o.subscriptions(ctx); err != nil {
		return err
	}
	clues := searchstore.Clues{Texts: ids, Limit: 10 * MaxLimit}
	parked, err := inboxstore.SearchParked(ctx, o.Store, clues)
	if err != nil {
		return err
	}
	applied, err := inboxstore.SearchApplied(ctx, o.Store, clues)
	a.arrivalsCut = max(len(parked), len(applied)) == clues.Limit
	a.cut = a.cut || a.arrivalsCut
	a.parked.entries = refreshed(a.parked.entries, parked, ids, func(e inboxstore.ParkedEntry) string { return e.ID })
	a.applied.entries = refreshed(a.applied.entries, applied, ids, func(e inboxstore.AppliedEntry) string { return e.ID })
	return err
}

// refreshed replaces the old rows of these ids, which are sorted, with their fresh ones.
func refreshed[Entry any](old, fresh []Entry, ids []string, idOf func(Entry) string) []Entry {
	isAmong := func(e Entry) bool {
		_, found := slices.BinarySearch(ids, idOf(e))
		return found
	}
	return slices.Concat(slices.DeleteFunc(slices.Clone(old), isAmong), slices.DeleteFunc(fresh, func(e Entry) bool { return !isAmong(e) }))
}

func (o Operator) subscriptions(ctx context.Context) ([]subscription, error) {
	consumers, err := o.Consumers(ctx)
	if err != nil {
		return nil, err
	}
	standings, err := consumerstore.Standings(ctx, o.Store)
	if err != nil {
		return nil, err
	}
	all := make([]subscription, len(consumers))
	for i, c := range consumers {
		name := inboxstore.Subscription{Consumer: c.Consumer, Topic: c.Topic}
		all[i].ConsumerStatus = c
		if at := slices.IndexFunc(standings, func(s consumerstore.Standing) bool { return s.Subscription == name }); at >= 0 {
			all[i].measuredAt, all[i].oldestAt = standings[at].MeasuredAt, standings[at].OldestAt
		}
		if all[i].startsAt, err = consumerstore.ChosenStart(ctx, o.Store, name); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// eventIDs are sorted, and spelt as the inbox labels them.
func eventIDs(accounts []account) (ids []string) {
	for _, a := range accounts {
		for _, e := range a.outbox.entries {
			ids = append(ids, labelOf(e.ID))
		}
		for _, e := range a.applied.entries {
			ids = append(ids, e.ID)
		}
		for _, e := range a.parked.entries {
			ids = append(ids, e.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func labelOf(id string) string { return inboxstore.Delivery{ID: id}.Label() }

// trail widens a search from what was asked for to its keys, and from those to their correlation ids. It
// does not go on to the other keys that these touch, whose stories are their own.
type trail struct {
	asked []string // the query, and the causes of the runs that it names
	texts []string
	keys  []string // as hashes in hex, since inboxes and runs keep no more
	limit int
}

func newTrail(asked []string, limit int) *trail {
	return &trail{asked: asked, texts: slices.Clone(asked), keys: mapped(asked, hashOf), limit: limit}
}

func hashOf(key string) string { return hex.EncodeToString(inboxstore.KeyHash(key)) }

func (t *trail) clues() searchstore.Clues {
	clues := inboxstore.CluesOf(t.limit+1, slices.Clone(t.texts)...)
	for _, key := range t.keys {
		if hash, err := hex.DecodeString(key); err == nil {
			clues.KeyHashes = append(clues.KeyHashes, hash)
		}
	}
	clues.StuckFirst = true
	return clues
}

// follow reports whether the accounts have given a new clue.
func (t *trail) follow(accounts []account) bool {
	known := len(t.texts) + len(t.keys)
	for _, a := range accounts {
		for _, r := range a.runs.entries {
			if slices.Contains(t.asked, r.ID) {
				addNew(&t.asked, r.CauseID)
				addNew(&t.texts, r.CauseID)
			}
			if t.isAsked(r.ID, r.UniqueKey, r.Correlation) || slices.Contains(t.keys, r.CauseHash) {
				addNew(&t.keys, r.CauseHash)
				addNew(&t.texts, r.Correlation)
			}
		}
		for _, e := range a.applied.entries {
			if hash := hex.EncodeToString(e.KeyHash); t.isAsked(e.ID) && hash != hashOf("") {
				addNew(&t.keys, hash)
			}
		}
		for _, e := range a.delayed.entries {
			t.followEvent(e.ID, e.Key, e.Correlation)
		}
		for _, e := range a.outbox.entries {
			t.followEvent(e.ID, e.Key, e.Correlation)
		}
		for _, e := range a.parked.entries {
			t.followEvent(e.ID, e.Key, telemetry.CorrelationOf(e.Headers))
		}
	}
	return len(t.texts)+len(t.keys) > known
}

func (t *trail) followEvent(id, key, correlation string) {
	key = cmp.Or(key, id)
	if t.isAsked(id, correlation) || slices.Contains(t.keys, hashOf(key)) {
		addNew(&t.keys, hashOf(key))
		addNew(&t.texts, key)
		addNew(&t.texts, correlation)
	}
}

func (t *trail) isAsked(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(t.asked, name) })
}

func addNew(list *[]string, text string) {
	if text != "" && !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}
