package forwarder

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// outcome is how a chain ended: its first rows were sent, and err is the next one's failure.
type outcome struct {
	chain       store.Chain
	sent        int
	err         error
	slowestSend time.Duration
}

// settlement is what remains to be written about a batch of outcomes.
type settlement struct {
	failed []store.Failure
	sent   []int64
	unsent map[int64][]int64 // heads, by lease token
	mended []string          // topics
}

// settleAll records outcomes as they come, all that are waiting at a time.
func (s *subscriber) settleAll(ctx context.Context, settled func([]outcome)) {
	// After a stop, a database that is down is waited for no longer than the leases would last.
	ctx, cancel := wait.Outlive(ctx, s.Config.Lease)
	defer cancel()
	var last time.Time
	for first := range s.outcomes {
		if len(first.chain.Rows) == 1 && len(s.outcomes) < claimChains/4 { // live traffic, and no backlog behind it
			time.Sleep(s.pace.restAfter(last))
		}
		last = time.Now()
		batch := []outcome{first}
		for range len(s.outcomes) {
			batch = append(batch, <-s.outcomes)
		}
		s.settle(ctx, s.tally(batch))
		for _, o := range batch {
			s.load.remove(o)
		}
		settled(batch)
	}
}

func (s *subscriber) tally(batch []outcome) *settlement {
	due := &settlement{unsent: map[int64][]int64{}}
	s.topics.advance(time.Now())
	for _, o := range batch {
		rows := o.chain.Rows
		for i := range o.sent {
			due.sent = append(due.sent, rows[i].Seq)
		}
		if o.sent == 0 {
			due.unsent[o.chain.Token] = append(due.unsent[o.chain.Token], rows[0].Seq)
		} else {
			s.Telemetry.Metrics.Sent.WithLabelValues(rows[0].Topic).Add(float64(o.sent))
			if s.topics.mendedBy(&rows[0]) {
				due.mended = append(due.mended, rows[0].Topic)
			}
		}
		if o.err != nil {
			row := &rows[o.sent]
			failure := store.Failure{Seq: row.Seq, Wait: s.topics.waitAfter(row, o.err), Error: telemetry.ErrorText(o.err)}
			due.failed = append(due.failed, failure)
			s.Telemetry.Metrics.SendFailures.WithLabelValues(row.Topic).Inc()
			s.Telemetry.Quiet.Warn("cannot send an event; its aggregate waits behind it",
				"topic", row.Topic, "id", telemetry.Printable(row.ID, 255), "attempts", row.Attempts+1, "error", failure.Error)
		}
	}
	return due
}

func (s *subscriber) settle(ctx context.Context, due *settlement) {
	// If it gives up, the leases expire and the rows are sent again.
	_ = wait.Retry(ctx, s.outageBackoff().After, s.Config.Lease, func(ctx context.Context) error {
		err := s.write(ctx, due)
		if err != nil {
			s.Telemetry.Quiet.Warn("cannot record what was sent; trying again", "error", telemetry.ErrorText(err))
		}
		return err
	})
}

// write removes from due what it has recorded. Failures go first, so that a row's backoff
// is in place before its aggregate is free.
func (s *subscriber) write(ctx context.Context, due *settlement) error {
	if len(due.failed) > 0 {
		if err := s.Store.MarkFailed(ctx, due.failed); err != nil {
			return err
		}
		for _, failure := range due.failed {
			if failure.Wait < s.Config.Poll { // a longer wait is as well served by the poll
				time.AfterFunc(failure.Wait+time.Millisecond, s.Wake.Raise)
			}
		}
		due.failed = nil
	}
	if len(due.sent) > 0 {
		if err := s.recordSent(ctx, due.sent); err != nil {
			return err
		}
		due.sent = nil
	}
	for token, heads := range due.unsent {
		if err := s.Store.Release(ctx, heads, token); err != nil {
			return err
		}
		delete(due.unsent, token)
	}
	for ; len(due.mended) > 0; due.mended = due.mended[1:] {
		if err := s.Store.WakeTopic(ctx, due.mended[0]); err != nil {
			return err
		}
	}
	return nil
}

func (f *Forwarder) recordSent(ctx context.Context, seqs []int64) error {
	if f.Config.Retention == 0 {
		return f.Store.DeleteSent(ctx, seqs)
	}
	return f.Store.MarkSent(ctx, seqs)
}
