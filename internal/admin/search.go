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
	runsNote = "Runs are found by id, unique key, correlation id and the key of the event that enqueued them. Their arguments are not searched."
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

// Search finds what was published, applied, parked and run under a key, an id or a correlation id, up to limit rows of each.
// It fails only if no part could be searched.
func (o Operator) Search(ctx context.Context, text string, limit int) (Found, error) {
	if err := checkSearch(text, limit); err != nil {
		return Found{}, err
	}
	rows := o.find(ctx, inboxstore.CluesOf(limit+1, spellings(text)...))
	if errs := rows.errors(); !slices.Contains(errs, nil) {
		return Found{}, errs[0]
	}
	found := Found{
		Query:   asText(text),
		Delayed: partOf(rows.delayed, limit, func(e delayedstore.FoundEvent) DelayedEvent { return delayedEvent(e.DelayedEntry) }),
		Outbox:  partOf(rows.outbox, limit, func(e outboxstore.FoundEvent) OutboxEvent { return outboxEvent(e.OutboxEntry) }),
		Applied: partOf(rows.applied, limit, func(e inboxstore.AppliedEntry) AppliedEvent {
			return AppliedEvent{ID: e.ID, Consumer: e.Consumer, Topic: e.Topic, SeenAt: e.SeenAt}
		}),
		Parked: partOf(rows.parked, limit, inboxEvent),
		Runs:   partOf(rows.runs, limit, func(e runstore.FoundRun) Run { return runOf(e.RunEntry) }),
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

// findings are the rows of one service that match some clues.
type findings struct {
	delayed finding[delayedstore.FoundEvent]
	outbox  finding[outboxstore.FoundEvent]
	parked  finding[inboxstore.ParkedEntry]
	applied finding[inboxstore.AppliedEntry]
	runs    finding[runstore.FoundRun]
}

type finding[Entry any] struct {
	entries []Entry
	err     error
}

func (f findings) errors() []error {
	return []error{f.outbox.err, f.delayed.err, f.parked.err, f.applied.err, f.runs.err}
}

func (o Operator) find(ctx context.Context, clues searchstore.Clues) (f findings) {
	var parts sync.WaitGroup
	parts.Go(func() { // in the order in which an event moves, so that none slips between the two
		f.delayed.entries, f.delayed.err = delayedstore.SearchDelayed(ctx, o.Store, clues)
		f.outbox.entries, f.outbox.err = outboxstore.SearchOutbox(ctx, o.Store, clues)
	})
	parts.Go(func() { f.runs.entries, f.runs.err = runstore.SearchRuns(ctx, o.Store, clues) })
	f.parked.entries, f.parked.err = inboxstore.SearchParked(ctx, o.Store, clues)
	f.applied.entries, f.applied.err = inboxstore.SearchApplied(ctx, o.Store, clues)
	parts.Wait()
	return f
}

func partOf[Entry, Row any](f finding[Entry], limit int, show func(Entry) Row) Part[Row] {
	if f.err != nil {
		return Part[Row]{Rows: []Row{}, Error: telemetry.ErrorText(f.err)}
	}
	return Part[Row]{Rows: mapped(f.entries[:min(len(f.entries), limit)], show), More: len(f.entries) > limit}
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

func searching[T any](search func(ctx context.Context, text string, limit int) (T, error)) http.Handler {
	return answer(func(ctx context.Context, r *http.Request) (none T, _ error) {
		query := r.URL.Query()
		limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(DefaultLimit)))
		if err != nil {
			return none, refuse(ErrBadRequest, "limit must be a whole number")
		}
		return search(ctx, query.Get("q"), limit)
	})
}
