package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// These waits only pace the run, so they may look at Millrace's tables. The verdict is the checker's.

const (
	// warmUpEffects is enough that some handler has failed on purpose: there are five consumers, and
	// with postings of the usual size each fails at its 200th event.
	warmUpEffects = 1000

	unfinishedWork = `SELECT (SELECT count(*) FROM millrace_outbox WHERE sent_at IS NULL AND skipped_at IS NULL)
		+ (SELECT count(*) FROM millrace_parked WHERE skipped_at IS NULL) + (SELECT count(*) FROM millrace_runs WHERE outcome IS NULL)
		+ (SELECT count(*) FROM millrace_delayed)`
	unsentByStock = `SELECT count(*) FROM watermill_outbox
		WHERE (transaction_id, "offset") > (SELECT last_processed_transaction_id, offset_acked FROM watermill_offsets_outbox)`
	unsentSince   = "SELECT count(*) FROM millrace_outbox WHERE sent_at IS NULL AND skipped_at IS NULL AND created_at <= $1"
	runsIdleSince = "SELECT count(*) FROM (SELECT 1 FROM steps GROUP BY posting HAVING max(step) < 3 AND max(at) <= $1) AS idle"
	writersSince  = "SELECT count(DISTINCT writer) FROM postings WHERE seq > (SELECT max(seq) - 1000 FROM postings) AND at > $1"
	accountsSince = `SELECT DISTINCT account FROM effects WHERE seq > (SELECT max(seq) - 3000 FROM effects) AND at > $1`
)

func (r *run) warmUp(ctx context.Context) error {
	if err := r.exerciseModes(ctx); err != nil {
		return err
	}
	return await(ctx, "the first effects", func() error {
		return r.expectCount(ctx, func(n int64) bool { return n >= warmUpEffects }, "SELECT count(*) FROM effects")
	})
}

func (r *run) expectCount(ctx context.Context, ok func(int64) bool, query string, args ...any) error {
	n, err := r.db.count(ctx, query, args...)
	if err == nil && !ok(n) {
		return fmt.Errorf("the count is %d", n)
	}
	return err
}

// awaitRecovery holds the next round back until everything has moved, so that its faults are
// not charged to this one.
func (r *run) awaitRecovery(ctx context.Context, healed time.Time) error {
	at := healed.UnixMilli()
	for _, stage := range []struct {
		what string
		left func() (int64, error)
	}{
		{"every writer to commit", func() (int64, error) {
			writers, err := r.db.count(ctx, writersSince, at)
			return replicas - writers, err
		}},
		{"the outbox to move", func() (int64, error) {
			return r.db.count(ctx, unsentSince, healed.UTC().Format("2006-01-02T15:04:05.000Z"))
		}},
		{"every run to move", func() (int64, error) { return r.db.count(ctx, runsIdleSince, at) }},
		{"every partition to move", r.partitionsStillSince(ctx, healed)},
	} {
		if err := awaitEmpty(ctx, stage.what, stage.left); err != nil {
			return fmt.Errorf("no progress after the faults ended: %w", err)
		}
	}
	fmt.Fprintf(r.progress, "%6.1fs  all is moving again\n", time.Since(r.began).Seconds())
	return nil
}

// partitionsStillSince returns a count of the partitions in which nothing has taken effect since then.
func (r *run) partitionsStillSince(ctx context.Context, since time.Time) func() (int64, error) {
	moved := map[int32]bool{}
	return func() (int64, error) {
		err := r.notePartitions(ctx, moved, since.UnixMilli())
		return int64(partitions - len(moved)), err
	}
}

func (r *run) notePartitions(ctx context.Context, moved map[int32]bool, since int64) error {
	accounts, err := r.db.lines(ctx, accountsSince, since)
	if err != nil {
		return err
	}
	for _, account := range accounts {
		partition, err := partitionOf(account)
		if err != nil {
			return err
		}
		moved[partition] = true
	}
	return nil
}

// hasEnoughEvents may count too few, but never too many: it takes away all that was written before the first fault.
func (r *run) hasEnoughEvents(ctx context.Context) (bool, error) {
	if r.events == 0 {
		return true, nil
	}
	effects, effectsErr := r.db.count(ctx, "SELECT count(*) FROM effects WHERE at <= $1", r.heals[len(r.heals)-1].UnixMilli())
	earlier, earlierErr := r.db.count(ctx, "SELECT count(DISTINCT id) FROM postings WHERE at < $1", r.firstStruck().UnixMilli())
	return effects-earlier*int64(r.posting) >= r.events, errors.Join(effectsErr, earlierErr)
}

// drain waits for as long as the work left shrinks. It does not know how many events there should be.
func (r *run) drain(ctx context.Context) error {
	fmt.Fprintf(r.progress, "%6.1fs  draining\n", time.Since(r.began).Seconds())
	// Work passes from one queue to the next between two looks, and a handler's event goes round again.
	for range 3 {
		if err := awaitEmpty(ctx, "the backlog to shrink", func() (int64, error) { return r.workLeft(ctx) }); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) workLeft(ctx context.Context) (int64, error) {
	query := unfinishedWork
	if r.profile.stock {
		query = unsentByStock
	}
	rows, rowsErr := r.db.count(ctx, query)
	unapplied, postingsErr := r.kafka.unread(postings())
	unaudited, receiptsErr := r.kafka.unread(receipts())
	return rows + unapplied + unaudited, errors.Join(rowsErr, postingsErr, receiptsErr)
}
