package store

import (
	"cmp"
	"context"
	"database/sql"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	// scanWindow is how many aggregates one claim looks at, ready or not.
	scanWindow = 2048
	// recentRows is how many of the newest rows ClaimRecent looks at.
	recentRows = 256
)

// Row is a pending event.
type Row struct {
	Seq                  int64
	ID, Topic, Key, Type string
	Position             int64
	Headers              string // a JSON object
	// Payload is left unread if PayloadBytes is over the claim's MaxPayload.
	Payload      []byte
	PayloadBytes int
	CreatedAt    time.Time
	Attempts     int
	LastError    string
}

// Chain is an aggregate's first pending rows, in order, under one lease.
type Chain struct {
	Rows        []Row
	Lane, Token int64
	// LeasedAt is no later than the start of the lease, on this process's clock.
	LeasedAt time.Time
}

// ClaimRequest bounds a claim. Its first head is taken even if that alone is over Bytes.
type ClaimRequest struct {
	// After is the cursor that the last claim returned; 0 starts a lap of the aggregates.
	After               int64
	Chains, Rows, Bytes int
	Depth               int // of one chain
	MaxPayload          int
	Lease               time.Duration
}

type head struct {
	lane, seq int64
	size      int
	ready     bool
	visited   int // how many lanes the scan had seen by this one
}

func headColumns(h *head) []any { return []any{&h.lane, &h.seq, &h.size, &h.ready, &h.visited} }

// Claim leases the next aggregates that are due and that nobody holds. The cursor is 0 once
// the lap is complete.
func (s *Store) Claim(ctx context.Context, req ClaimRequest) (chains []Chain, cursor int64, err error) {
	heads, err := collect(ctx, s, s.db, "find_heads", headColumns, req.After, scanWindow, req.Chains)
	if err != nil {
		return nil, req.After, err
	}
	wanted, cursor := chooseHeads(heads, req)
	chains, err = s.lease(ctx, wanted, req)
	return chains, cursor, err
}

// ClaimRecent is Claim among the given lanes and those of the newest rows. It may miss any.
func (s *Store) ClaimRecent(ctx context.Context, req ClaimRequest, lanes []int64) ([]Chain, error) {
	heads, err := collect(ctx, s, s.db, "find_recent_heads", headColumns, recentRows, list(lanes))
	if err != nil {
		return nil, err
	}
	wanted, _ := chooseHeads(heads, req)
	return s.lease(ctx, wanted, req)
}

func (s *Store) lease(ctx context.Context, heads []int64, req ClaimRequest) ([]Chain, error) {
	if len(heads) == 0 {
		return nil, nil
	}
	lease := Chain{Token: rand.Int64(), LeasedAt: time.Now()}
	leased, err := writeAndCollect(ctx, s, "lease_heads", func(h *head) []any { return []any{&h.seq, &h.lane} },
		list(heads), req.Lease.Seconds(), lease.Token)
	if len(leased) == 0 {
		return nil, err
	}
	return s.readChains(ctx, leased, lease, req)
}

func chooseHeads(heads []head, req ClaimRequest) (seqs []int64, cursor int64) {
	bytes := 0
	for _, h := range heads {
		if !h.ready { // the end of a full window
			return seqs, h.lane
		}
		if bytes += min(h.size, req.MaxPayload); bytes > req.Bytes && len(seqs) > 0 {
			return seqs, cursor
		}
		seqs, cursor = append(seqs, h.seq), h.lane
		if len(seqs) == req.Chains || h.visited == scanWindow {
			return seqs, cursor
		}
	}
	return seqs, 0
}

func (s *Store) readChains(ctx context.Context, leased []head, lease Chain, req ClaimRequest) ([]Chain, error) {
	heads := make([]int64, len(leased))
	for i, h := range leased {
		heads[i] = h.seq
	}
	type link struct {
		Row
		head, createdMicros int64
		payloadBytes        sql.Null[int]
	}
	depth := max(1, min(req.Depth, req.Rows/len(heads)))
	byHead := make(map[int64][]Row, len(heads))
	err := each(ctx, s, s.db, "read_chains", func(l *link) []any {
		return []any{
			&l.head, &l.Seq, &l.ID, &l.Topic, &l.Key, &l.Type, &l.Position, &l.Headers,
			&l.payloadBytes, &l.Payload, &l.createdMicros, &l.Attempts, &l.LastError,
		}
	}, func(l *link) {
		l.Payload, l.PayloadBytes = restoreEmpty(l.Payload, !l.payloadBytes.Valid), l.payloadBytes.V
		l.CreatedAt = time.UnixMicro(l.createdMicros)
		byHead[l.head] = append(byHead[l.head], l.Row)
	}, list(heads), depth, req.Bytes/len(heads), req.MaxPayload)
	if err != nil {
		return nil, err
	}
	chains := make([]Chain, 0, len(heads))
	for _, h := range leased {
		rows := byHead[h.seq]
		slices.SortFunc(rows, func(a, b Row) int { return cmp.Compare(a.Position, b.Position) })
		// A head that was skipped since we leased it covers nothing.
		if len(rows) > 0 && rows[0].Seq == h.seq {
			lease.Rows, lease.Lane = rows, h.lane
			chains = append(chains, lease)
		}
	}
	return chains, nil
}
