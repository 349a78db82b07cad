package forwarder

import (
	"context"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/messaging"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/telemetry"
)

// outcome is how a chain ended: its first rows were sent, and err is the next one's failure.
type outcome struct {
	chain       outboxstore.Chain
	sent        int
	err         error
	slowestSend time.Duration
}

func (o outcome) unanswered() bool { return errors.Is(o.err, messaging.ErrUnanswered) }

// settlement is what is to be written about some outcomes.
type settlement struct {
	outcomes []outcome
	failed   []outboxstore.Failure
	mended   []string // topics
}

func (f *Forwarder) settle(ctx context.Context, due *settlement) {
	var sent []outboxstore.Ref
	unsent := map[int64][]int64{} // heads, by lease token
	for _, o := range due.outcomes {
		rows := o.chain.Rows
		for i := range o.sent {
			sent = append(sent, rows[i].Ref)
		}
		if o.sent == 0 {
			unsent[o.chain.Token] = append(unsent[o.chain.Token], rows[0].Seq)
		} else {
			f.Telemetry.Metrics.Sent.WithLabelValues(rows[0].Topic).Add(float64(o.sent))
		}
		if o.err != nil {
			row := &rows[o.sent]
			f.Telemetry.Metrics.SendFailures.WithLabelValues(row.Topic).Inc()
			f.Telemetry.Quiet.Warn("cannot send an event; its aggregate waits behind it",
				"topic", row.Topic, "id", telemetry.Printable(row.ID, 255), "attempts", row.Attempts+1, "error", telemetry.ErrorText(o.err))
		}
	}
	if len(due.failed) > 0 { // first, so that a row's backoff is in place before its aggregate is free
		f.write(ctx, func(ctx context.Context) error { return outboxstore.MarkFailed(ctx, f.Store, due.failed) })
	}
	if len(sent) > 0 {
		f.write(ctx, func(ctx context.Context) error { return f.recordSent(ctx, sent) })
	}
	for token, heads := range unsent {
		f.write(ctx, func(ctx context.Context) error { return outboxstore.Release(ctx, f.Store, heads, token) })
	}
	for _, topic := range due.mended {
		f.write(ctx, func(ctx context.Context) error { return outboxstore.WakeTopic(ctx, f.Store, topic) })
	}
}

// write tries statement until ctx ends. If it gives up, the leases expire and the rows are sent again.
func (f *Forwarder) write(ctx context.Context, statement func(context.Context) error) {
	loop := f.Telemetry.Loop("recording sent events", "cannot record what was sent; trying again")
	_ = loop.Retry(ctx, outageBackoff(f.Config).After, f.Config.Lease, statement)
}

func (f *Forwarder) recordSent(ctx context.Context, rows []outboxstore.Ref) error {
	if f.Config.Retention == 0 {
		return outboxstore.DeleteSent(ctx, f.Store, rows)
	}
	return outboxstore.MarkSent(ctx, f.Store, rows)
}
