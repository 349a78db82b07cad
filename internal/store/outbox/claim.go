package outboxstore

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/millrace/millrace/internal/order"
	"github.com/millrace/millrace/internal/store"
)

const (
	// scanWindow is how many aggregates one claim looks at, ready or not.
	scanWindow = 2048
	// RecentLanes looks at no more than the newest recentRows, and looks again at the last
	// lateRows, whose transactions may have been open the time before.
	recentRows = 4096
	lateRows   = 256
)

// Ref names one row. A seq alone does not, since a database that was restored gives it out again.
type Ref struct {
	Seq         int64
	Fingerprint string
}

// refOperands are those of is_pending_among.sql, with more after them.
func refOperands(refs []Ref, more ...any) []any {
	fingerprints := make([]string, len(refs))
	for i, ref := range refs {
		fingerprints[i] = ref.Fingerprint
	}
	return append([]any{store.List(seqsOf(refs)), store.List(fingerprints)}, more...)
}

func seqsOf(refs []Ref) []int64 {
	seqs := make([]int64, len(refs))
	for i, ref := range refs {
		seqs[i] = ref.Seq
	}
	return seqs
}

// Row is a pending event.
type Row struct {
	Ref
	ID, Topic, Key, Type string
	Headers              string // a JSON object
	// Of a row with no key, only the time and the replay mean anything.
	order.Stamp
	// Payload is left unread if PayloadBytes is over the claim's MaxPayload.
	Payload      []byte
	PayloadBytes int
	CreatedAt    time.Time
	Attempts     int
	ErrorClass   string // of the last failure
}

// Chain is an aggregate's first pending rows, in order, under one lease.
type Chain struct {
	Rows        []Row
	Lane, Token int64
	// Placement is that of its topic. It is empty if none could be read.
	Placement Placement
	// LeasedAt is no later than the start of the lease, on this process's clock.
	LeasedAt time.Time
}

// ClaimRequest bounds a claim. Its first head is taken even if that alone is over Bytes.
type ClaimRequest struct {
	Chains, Rows, Bytes int
	MaxPayload          int
	Lease               time.Duration
}

// Cursor is a place in a scan of the aggregates. The zero one begins a scan.
type Cursor struct {
	after int64
	// end is the newest lane when the scan began. New lanes could otherwise extend it for ever.
	end int64
}

type head struct {
	Ref
	lane    int64
	size    int
	ready   bool
	visited int   // how many lanes the scan had seen by this one
	newest  int64 // no less than any lane
}

func headColumns(h *head) []any {
	return []any{&h.lane, &h.Seq, &h.size, &h.ready, &h.visited, &h.newest, &h.Fingerprint}
}

// Claim leases the next aggregates that are due and that nobody holds. The cursor that it returns
// is zero once the scan is complete.
func Claim(ctx context.Context, s *store.Store, req ClaimRequest, from Cursor) ([]Chain, Cursor, error) {
	heads, err := store.Collect(ctx, s.Frequent, queries.Named("find_heads"), headColumns, from.after, scanWindow, req.Chains)
	if err != nil {
		return nil, from, err
	}
	wanted, after := chooseHeads(heads, req)
	var next Cursor
	if after > 0 {
		if end := cmp.Or(from.end, heads[0].newest); after < end {
			next = Cursor{after: after, end: end}
		}
	}
	chains, err := lease(ctx, s, wanted, req)
	return chains, next, err
}

// RecentLanes returns the lanes of the newest pending rows, and the highest seq among them.
// Given that seq again, it goes on from a little before it.
func RecentLanes(ctx context.Context, s *store.Store, seen int64) (lanes []int64, newest int64, err error) {
	err = store.Each(ctx, s.Frequent, queries.Named("recent_lanes"), func(h *head) []any { return []any{&h.lane, &h.Seq} },
		func(h *head) { lanes, newest = append(lanes, h.lane), max(newest, h.Seq) }, seen, lateRows, recentRows)
	return lanes, cmp.Or(newest, seen), err
}

// LastSent gives for each lane a position that is known to be recorded as sent, or NothingSent.
type LastSent map[int64]int64

// NothingSent is below every position.
const NothingSent = -1

// ClaimLanes is Claim among the given lanes. It leaves out one whose last sent mark was lost.
func ClaimLanes(ctx context.Context, s *store.Store, req ClaimRequest, lanes LastSent) ([]Chain, error) {
	if len(lanes) == 0 {
		return nil, nil
	}
	operand, _ := json.Marshal(lanes) // integers always encode
	heads, err := store.Collect(ctx, s.Frequent, queries.Named("find_lane_heads"), headColumns, string(operand))
	if err != nil {
		return nil, err
	}
	wanted, _ := chooseHeads(heads, req)
	return lease(ctx, s, wanted, req)
}

// LeasedError is the failure of a claim that may hold leases, which Release gives back.
type LeasedError struct {
	Heads []int64
	Token int64
	cause error
}

func (e *LeasedError) Error() string { return e.cause.Error() }

func (e *LeasedError) Unwrap() error { return e.cause }

func lease(ctx context.Context, s *store.Store, heads []Ref, req ClaimRequest) ([]Chain, error) {
	if len(heads) == 0 {
		return nil, nil
	}
	lease := Chain{Token: rand.Int64(), LeasedAt: time.Now()}
	leased, err := store.WriteAndCollect(ctx, s.Frequent, queries.Named("lease_heads"), func(h *head) []any { return []any{&h.Seq, &h.lane} },
		refOperands(heads, req.Lease.Seconds(), lease.Token)...)
	var chains []Chain
	if len(leased) > 0 {
		chains, err = readChains(ctx, s, leased, lease, req)
	}
	if err != nil { // even a lease that failed may have committed
		return nil, &LeasedError{Heads: seqsOf(heads), Token: lease.Token, cause: err}
	}
	return chains, nil
}

func chooseHeads(heads []head, req ClaimRequest) (chosen []Ref, cursor int64) {
	bytes := 0
	for _, h := range heads {
		if !h.ready { // the end of a full window
			return chosen, h.lane
		}
		if bytes += min(h.size, req.MaxPayload); bytes > req.Bytes && len(chosen) > 0 {
			return chosen, cursor
		}
		chosen, cursor = append(chosen, h.Ref), h.lane
		if len(chosen) == req.Chains || h.visited == scanWindow {
			return chosen, cursor
		}
	}
	return chosen, 0
}

func readChains(ctx context.Context, s *store.Store, leased []head, lease Chain, req ClaimRequest) ([]Chain, error) {
	heads := make([]int64, len(leased))
	for i, h := range leased {
		heads[i] = h.Seq
	}
	type link struct {
		Row
		head, createdMicros int64
		payloadBytes        sql.NullInt64
		// Only a head has these.
		topic, key, outbox, placement sql.NullString
	}
	byHead, placements := make(map[int64][]Row, len(heads)), map[string]Placement{}
	// A chain's rows tend to come together. Gathering them first gives its slice the right size at once.
	var gathered []Row
	var gatheredHead int64
	keep := func() {
		byHead[gatheredHead], gathered = append(byHead[gatheredHead], gathered...), gathered[:0]
	}
	err := store.Each(ctx, s.Frequent, queries.Named("read_chains"), func(l *link) []any {
		return []any{
			&l.head, &l.Seq, &l.ID, &l.topic, &l.key, &l.Type, &l.Position, &l.Headers,
			&l.payloadBytes, &l.Payload, &l.createdMicros, &l.Attempts, &l.ErrorClass,
			&l.outbox, &l.placement, &l.Previous, &l.Time, &l.Replayed, &l.Fingerprint,
		}
	}, func(l *link) {
		l.Payload, l.PayloadBytes = store.RestoreEmpty(l.Payload, !l.payloadBytes.Valid), int(l.payloadBytes.Int64)
		l.CreatedAt, l.Topic, l.Key, l.Outbox = time.UnixMicro(l.createdMicros), l.topic.String, l.key.String, l.outbox.String
		if _, parsed := placements[l.Topic]; l.placement.Valid && !parsed {
			placements[l.Topic], _ = parsePlacement(l.placement.String) // Place reports it, for this topic alone
		}
		if l.head != gatheredHead {
			keep()
		} else if len(gathered) == cap(gathered) { // append grows a long slice only by a quarter
			gathered = slices.Grow(gathered, len(gathered))
		}
		gathered, gatheredHead = append(gathered, l.Row), l.head
	}, store.List(heads), max(1, req.Rows/len(heads)), req.Bytes/len(heads), req.MaxPayload, lease.Token)
	if err != nil {
		return nil, err
	}
	keep()
	chains := make([]Chain, 0, len(heads))
	for _, h := range leased {
		rows := byHead[h.Seq]
		slices.SortFunc(rows, func(a, b Row) int { return cmp.Compare(a.Position, b.Position) })
		// A head that was skipped since we leased it covers nothing.
		if len(rows) > 0 && rows[0].Seq == h.Seq {
			for i := range rows {
				rows[i].Topic, rows[i].Key, rows[i].Aggregate = rows[0].Topic, rows[0].Key, order.Aggregate{Outbox: rows[0].Outbox, Lane: h.lane}
			}
			lease.Rows, lease.Lane, lease.Placement = rows, h.lane, placements[rows[0].Topic]
			chains = append(chains, lease)
		}
	}
	return chains, nil
}
