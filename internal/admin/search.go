package admin

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/store"
	delayedstore "github.com/millrace/millrace/internal/store/delayed"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	runstore "github.com/millrace/millrace/internal/store/runs"
	searchstore "github.com/millrace/millrace/internal/store/search"
	"github.com/millrace/millrace/internal/telemetry"
)

const (
	unindexedNote = "This outbox is large and has no search indexes, so searches are slow: run `millrace index`."
	appliedNote   = "Events that were applied before migration 5 are found only by id. " +
		"Another producer's CloudEvent has the id SOURCE#ID here, with the source URL-escaped."
	runsNote = "Runs are found by id and unique key. Their arguments are not searched."
)

// Found is the answer to a search. Its JSON names are public.
type Found struct {
	Query    string             `json:"query"`
	Complete bool               `json:"complete"` // no part was cut or has failed
	Delayed  Part[DelayedEvent] `json:"delayed"`
	Outbox   Part[OutboxEvent]  `json:"outbox"`
	Applied  Part[AppliedEvent] `json:"applied"`
	Parked   Part[InboxEvent]   `json:"parked"`
	Runs     Part[Run]          `json:"runs"`
}

// Part is what a search found in one table.
type Part[T any] struct {
	Rows  []T    `json:"rows"`  // newest first
	More  bool   `json:"more"`  // older rows were left out
	Error string `json:"error"` // why it could not be searched
	Note  string `json:"note"`  // what the reader should know of its limits
}

func (p Part[T]) whole() bool { return !p.More && p.Error == "" }

// AppliedEvent is an event that a consumer has handled. Its JSON names are public.
type AppliedEvent struct {
	ID       string    `json:"id"`
	Consumer string    `json:"consumer"`
	Topic    string    `json:"topic"`
	SeenAt   time.Time `json:"seen_at"` // when it was applied, or last repeated
}

// Search finds what was published, applied, parked and run under a key or an id, up to limit rows of each.
// It fails only if no part could be searched.
func (o Operator) Search(ctx context.Context, text string, limit int) (Found, error) {
	if err := checkSearch(text, limit); err != nil {
		return Found{}, err
	}
	var (
		found = Found{Query: asText(text)}
		texts = spellings(text)
		errs  [5]error
		parts sync.WaitGroup
	)
	parts.Go(func() {
		// In the order in which an event moves, so that none slips between the two.
		found.Delayed, errs[4] = searchPart(ctx, o.Store, texts, limit, delayedstore.SearchDelayed, delayedEvent, func(e delayedstore.DelayedEntry) int64 { return e.Seq })
		found.Outbox, errs[0] = searchPart(ctx, o.Store, texts, limit, outboxstore.SearchOutbox, outboxEvent, func(e outboxstore.OutboxEntry) int64 { return e.Seq })
	})
	parts.Go(func() {
		found.Applied, errs[1] = searchPart(ctx, o.Store, texts, limit, inboxstore.SearchApplied,
			func(e inboxstore.AppliedEntry) AppliedEvent { return AppliedEvent(e) }, func(e inboxstore.AppliedEntry) int64 { return e.SeenAt.UnixMicro() })
	})
	parts.Go(func() {
		found.Parked, errs[2] = searchPart(ctx, o.Store, texts, limit, inboxstore.SearchParked, inboxEvent, func(e inboxstore.ParkedEntry) int64 { return e.Seq })
	})
	parts.Go(func() {
		found.Runs, errs[3] = searchPart(ctx, o.Store, texts, limit, runstore.SearchRuns, runOf, func(e runstore.RunEntry) int64 { return e.Seq })
	})
	parts.Wait()
	if !slices.Contains(errs[:], nil) {
		return Found{}, errs[0]
	}
	if needed, err := searchstore.NeedsSearchIndexes(ctx, o.Store); err != nil {
		found.Outbox.Note = "The search indexes could not be checked: " + telemetry.ErrorText(err)
	} else if needed {
		found.Outbox.Note = unindexedNote
	}
	found.Applied.Note, found.Runs.Note = appliedNote, runsNote
	found.Complete = found.Delayed.whole() && found.Outbox.whole() && found.Applied.whole() && found.Parked.whole() && found.Runs.whole()
	return found, nil
}

func checkSearch(text string, limit int) error {
	if text == "" {
		return refuse(ErrBadRequest, "give a key or an id to search for")
	} else if limit < 1 || limit > MaxLimit {
		return refuse(ErrBadRequest, "limit must be from 1 to %d", MaxLimit)
	}
	return nil
}

func searchPart[Entry, Row any](
	ctx context.Context, s *store.Store, texts []string, limit int,
	find func(context.Context, *store.Store, string, int) ([]Entry, error), show func(Entry) Row, recency func(Entry) int64,
) (Part[Row], error) {
	var all []Entry
	for _, text := range texts {
		entries, err := find(ctx, s, text, limit+1)
		if err != nil {
			return Part[Row]{Rows: []Row{}, Error: telemetry.ErrorText(err)}, err
		}
		all = append(all, entries...)
	}
	slices.SortStableFunc(all, func(a, b Entry) int { return cmp.Compare(recency(b), recency(a)) })
	return Part[Row]{Rows: mapped(all[:min(len(all), limit)], show), More: len(all) > limit}, nil
}

// spellings are text, and the bytes that it stands for if it has escapes such as lists print.
func spellings(text string) []string {
	raw := printedEscape.ReplaceAllStringFunc(text, func(escape string) string {
		bytes, err := strconv.Unquote(`"` + escape + `"`)
		if err != nil || telemetry.Printable(bytes, len(escape)) != escape {
			return escape
		}
		return bytes
	})
	return slices.Compact([]string{text, raw})
}

var printedEscape = regexp.MustCompile(`\\(x[0-9a-f]{2}|u[0-9a-f]{4}|U[0-9a-f]{8}|[abfnrtv])`)

func (m *Monitor) searching() http.Handler {
	return answer(func(ctx context.Context, r *http.Request) (Found, error) {
		query := r.URL.Query()
		limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(DefaultLimit)))
		if err != nil {
			return Found{}, refuse(ErrBadRequest, "limit must be a whole number")
		}
		return m.Search(ctx, query.Get("q"), limit)
	})
}
