package inbox

import (
	"context"

	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
)

// The outcomes of a delivery, as the metrics name them.
const (
	outcomeApplied   = "applied"
	outcomeDuplicate = "duplicate"
	outcomeParked    = "parked"
	outcomeQueued    = "queued"
)

// receive makes one try at a batch from the topic. When it is done, each of its events is
// applied, parked, queued behind a parked one, or known as a duplicate.
func (in *Inbox) receive(ctx context.Context, batch []*entry, watch *firstTries) verdict {
	parking := batch[0].attempts.exhausted(in.Config.Attempts) // an entry that has failed comes alone
	var outcomes map[string]int
	t := transaction{batch: batch, body: func(ctx context.Context, tx *store.Tx, apply func([]*entry) error) (err error) {
		outcomes = map[string]int{}
		fresh, err := in.admit(ctx, tx, batch, outcomes)
		switch {
		case err != nil || len(fresh) == 0:
			return err
		case parking:
			outcomes[outcomeParked]++
			return inboxstore.Park(ctx, tx, in.Subscription, fresh[0].Delivery, fresh[0].attempts.failures, fresh[0].attempts.failure(true))
		}
		outcomes[outcomeApplied] = len(fresh)
		return apply(fresh)
	}}
	var r result
	if parking { // which no middleware may refuse
		r = in.safely(func() result { return in.transact(ctx, t) })
	} else {
		t.first = watch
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
	return verdict{done: true}
}

// admit enters batch in the inbox, queues what must wait, and returns what is to be applied.
func (in *Inbox) admit(ctx context.Context, tx *store.Tx, batch []*entry, outcomes map[string]int) (fresh []*entry, err error) {
	deliveries := deliveriesOf(batch)
	admissions, err := inboxstore.EnterInbox(ctx, tx, in.Subscription, deliveries, in.hold())
	for i := 0; i < len(admissions) && err == nil; i++ {
		switch admissions[i] {
		case inboxstore.Fresh:
			fresh = append(fresh, batch[i])
		case inboxstore.Duplicate:
			outcomes[outcomeDuplicate]++
		case inboxstore.Behind:
			outcomes[outcomeQueued]++
			err = inboxstore.Queue(ctx, tx, in.Subscription, deliveries[i])
		}
	}
	return fresh, err
}

func (in *Inbox) report(batch []*entry, outcomes map[string]int) {
	for outcome, n := range outcomes {
		in.Telemetry.Metrics.Received.WithLabelValues(in.Consumer, in.Topic, outcome).Add(float64(n))
	}
	lone := batch[0]
	if lone.attempts == nil {
		return
	}
	lone.attempts.stall.Passed()
	if outcomes[outcomeParked] > 0 {
		in.Telemetry.Quiet.Error("parked an event; its aggregate waits behind it", "consumer", in.Consumer, "topic", in.Topic,
			"id", lone.Label(), "error", telemetry.ErrorText(lone.attempts.last))
	}
}
