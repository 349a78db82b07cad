package inbox

import (
	"context"
	"time"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
)

// receive makes one try at a batch from the topic. When it is done, each of its events is
// applied, stored to be applied later, or known to need no handling.
func (in *Inbox) receive(ctx context.Context, t transaction, guard *fence) verdict {
	batch := t.batch
	parking := batch[0].attempts.exhausted(in.Config.Attempts) // an entry that has failed comes alone
	var outcomes []inboxstore.Outcome
	t.body = func(ctx context.Context, tx *store.Tx, apply func([]*entry) error) (err error) {
		if err := guard.pass(ctx, tx); err != nil {
			return err
		}
		if outcomes, err = in.enter(ctx, tx, batch, parking); err != nil {
			return err
		}
		var fresh []*entry
		for i, e := range batch {
			if outcomes[i] == inboxstore.Applied {
				fresh = append(fresh, e)
			}
		}
		if len(fresh) == 0 {
			return nil
		}
		return apply(fresh)
	}
	var r result
	if parking { // which no middleware may refuse
		t.first = nil
		r = in.safely(func() result { return in.transact(ctx, t) })
	} else {
		r = in.safely(func() result { return in.try(ctx, t) })
	}
	if r.err != nil {
		v := in.judge(batch, r)
		if v.blamed && batch[0].attempts.exhausted(in.Config.Attempts) {
			v.rest = 0
		}
		return v
	}
	in.report(batch, outcomes)
	batch[0].attempts.passed()
	return verdict{done: true}
}

// enter lets batch into the inbox, which stores the events that must wait.
func (in *Inbox) enter(ctx context.Context, tx *store.Tx, batch []*entry, parking bool) ([]inboxstore.Outcome, error) {
	entry := inboxstore.Entry{Subscription: in.Subscription, Tx: tx, Hold: in.hold(), Retention: in.Config.Retention, AllowGaps: in.AllowGaps}
	if parking {
		entry.Failure, entry.Attempts = new(batch[0].attempts.failure(true)), batch[0].attempts.failures
	}
	outcomes, err := entry.Enter(ctx, deliveriesOf(batch))
	if entry.Released {
		tx.AfterCommit(func(context.Context) { in.due.Raise() })
	}
	return outcomes, err
}

// report counts and logs the outcomes of the entries of a transaction that has committed.
func (in *Inbox) report(entries []*entry, outcomes []inboxstore.Outcome) {
	in.Report(messaging.Handling, nil)
	counts := map[inboxstore.Outcome]int{}
	delays, now := in.Telemetry.Metrics.EffectDelay.WithLabelValues(in.Consumer, in.Topic), time.Now()
	for i, e := range entries {
		counts[outcomes[i]]++
		alarm := func(text string, attrs ...any) {
			in.Telemetry.Quiet.Error(text, append([]any{"consumer", in.Consumer, "topic", in.Topic, "id", e.Label()}, attrs...)...)
		}
		switch outcomes[i] {
		case inboxstore.Applied:
			if published := messaging.PublishedAt(e.Delivery); !published.IsZero() {
				delays.Observe(max(now.Sub(published), 0).Seconds()) // the producer's clock may be ahead
			}
		case inboxstore.Parked:
			alarm("parked an event; its aggregate waits behind it", "error", telemetry.ErrorText(e.attempts.last))
		case inboxstore.Waiting:
			alarm("an event waits for missing ones: see `millrace inbox list`", "position", e.Order.Position, "producer", inboxstore.Producer(e.Headers))
		case inboxstore.Late:
			alarm("set aside an event that came after later ones: see `millrace inbox list`", "position", e.Order.Position, "producer", inboxstore.Producer(e.Headers))
		default:
		}
	}
	for outcome, n := range counts {
		in.Telemetry.Metrics.Received.WithLabelValues(in.Consumer, in.Topic, string(outcome)).Add(float64(n))
	}
}
