package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// These waits only pace the run, so they may look at Millrace's tables. The verdict is the checker's.

const (
	// warmUpEffects is enough that some consumer's handler has failed on purpose.
	warmUpEffects = 600

	unfinishedWork = `SELECT (SELECT count(*) FROM millrace_outbox WHERE sent_at IS NULL)
		+ (SELECT count(*) FROM millrace_parked) + (SELECT count(*) FROM millrace_runs WHERE outcome IS NULL)`
	unsentByStock = `SELECT count(*) FROM watermill_outbox
		WHERE (transaction_id, "offset") > (SELECT last_processed_transaction_id, offset_acked FROM watermill_offsets_outbox)`
	unsentSince   = "SELECT count(*) FROM millrace_outbox WHERE sent_at IS NULL AND skipped_at IS NULL AND created_at <= $1"
	runsIdleSince = "SELECT count(*) FROM (SELECT 1 FROM steps GROUP BY posting HAVING max(step) < 3 AND max(at) <= $1) AS idle"
	writersSince  = "SELECT count(DISTINCT writer) FROM postings WHERE seq > (SELECT max(seq) - 1000 FROM postings) AND at > $1"
	accountsSince = `SELECT DISTINCT account FROM effects WHERE seq > (SELECT max(seq) - 3000 FROM effects) AND at > $1`
)

func (r *run) warmUp(ctx context.Context) error {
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
	at, none := healed.UnixMilli(), func(n int64) bool { return n == 0 }
	moved := map[int32]bool{}
	for _, stage := range []struct {
		what  string
		check func() error
	}{
		{"every writer to commit", func() error { return r.expectCount(ctx, func(n int64) bool { return n == replicas }, writersSince, at) }},
		{"the outbox to move", func() error {
			return r.expectCount(ctx, none, unsentSince, healed.UTC().Format("2006-01-02T15:04:05.000Z"))
		}},
		{"every run to move", func() error { return r.expectCount(ctx, none, runsIdleSince, at) }},
		{"every partition to move", func() error { return r.notePartitions(ctx, moved, at) }},
	} {
		if err := await(ctx, stage.what, stage.check); err != nil {
			return fmt.Errorf("no progress after the faults ended: %w", err)
		}
	}
	fmt.Fprintf(r.progress, "%6.1fs  all is moving again\n", time.Since(r.began).Seconds())
	return nil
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
	if len(moved) < partitions {
		return fmt.Errorf("only these have: %v", moved)
	}
	return nil
}

// drain waits for as long as the work left shrinks. It does not know how many events there should be.
func (r *run) drain(ctx context.Context) error {
	fmt.Fprintf(r.progress, "%6.1fs  draining\n", time.Since(r.began).Seconds())
	// Work passes from one queue to the next between two looks, so it takes two empty looks in a row.
	for least, empty := int64(-1), 0; empty < 2; {
		err := await(ctx, "the backlog to shrink", func() error {
			left, err := r.workLeft(ctx)
			if err != nil || (left >= least && least > 0) {
				return errors.Join(fmt.Errorf("%d left", least), err)
			}
			if least, empty = left, empty+1; left > 0 {
				empty = 0
			}
			return nil
		})
		if err != nil {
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
	committed, end, kafkaErr := r.kafka.offsets()
	return rows + end - committed, errors.Join(rowsErr, kafkaErr)
}
