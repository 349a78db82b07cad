package main

import (
	"context"
	"errors"
	"fmt"
	random "math/rand/v2"
	"time"

	"github.com/millrace/millrace"
)

const (
	deadlineOneIn = 2
	// deadlineKeys is small, so that the mover often finds a deadline's aggregate locked.
	deadlineKeys = 4
	// A racing cancel begins within these of the due time. Most begin close to it, and the rest meet a mover that is slow.
	raceBefore, raceAfter = 30 * time.Millisecond, time.Second
	// pendingCancels leaves the writer's threads their connections when cancels are held up.
	pendingCancels      = 3
	cancelRollBackOneIn = 8
)

// A deadline is a posting's delayed event. It goes to the auditor, whose topic no fault destroys.
type deadline struct {
	posting string
	event   millrace.Event
	due     time.Time
}

func newDeadline(post posting) *deadline {
	return &deadline{
		posting: post.id,
		event: millrace.Event{
			ID: post.id + "/deadline", Topic: receiptTopic, Key: fmt.Sprint("d", random.N(deadlineKeys)), Type: "overdue", Payload: post.events[0].Payload,
		},
		due: time.Now().Add(200*time.Millisecond + random.N(800*time.Millisecond)).Truncate(time.Millisecond),
	}
}

// planCancel leaves a quarter of the deadlines alone, cancels a quarter at once, and races with the rest.
func (p *process) planCancel(ctx context.Context, d *deadline) {
	var at time.Time
	switch random.N(4) {
	case 0:
		return
	case 1:
		at = time.Now()
	default:
		share := random.Float64()
		at = d.due.Add(time.Duration(share*share*float64(raceBefore+raceAfter)) - raceBefore)
	}
	p.cancels.TryGo(func() error {
		if !pause(ctx, time.Until(at)) {
			return nil
		}
		if err := p.client.Command(ctx, d.cancel); err != nil && !errors.Is(err, errChangedMind) {
			fmt.Printf("failed %s %q\n", d.event.ID, err)
		}
		return nil
	})
}

// cancel writes CancelPublish's answer in the same transaction, so the row exists only if the answer stands.
func (d *deadline) cancel(ctx context.Context, tx *millrace.Tx) error {
	if random.N(2) == 0 {
		if err := d.publishNotice(ctx, tx); err != nil {
			return err
		}
	}
	cancelled, err := tx.CancelPublish(ctx, d.event.Topic, d.event.ID)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "INSERT INTO cancels (posting, answer, at) VALUES ($1, $2, $3)", d.posting, fmt.Sprint(cancelled), time.Now().UnixMilli())
	if err == nil && random.N(cancelRollBackOneIn) == 0 {
		return errChangedMind
	}
	return err
}

// publishNotice locks the aggregate before the deadline, which is the opposite of the mover's order.
func (d *deadline) publishNotice(ctx context.Context, tx *millrace.Tx) error {
	notice := d.event
	notice.ID, notice.Type = d.posting+"/notice", "noticed"
	if err := tx.Publish(ctx, notice); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, "INSERT INTO notices (event, account, digest, at) VALUES ($1, $2, $3, $4)",
		notice.ID, notice.Key, digest(notice.Payload), time.Now().UnixMilli())
	return err
}
