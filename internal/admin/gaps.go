package admin

import (
	"context"
	"fmt"
	"strings"

	"github.com/millrace/millrace/internal/order"
	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	statusstore "github.com/millrace/millrace/internal/store/status"
)

// Gap is the aggregates of one subscription that wait for events from one service. Its JSON names are public.
type Gap struct {
	Consumer   string `json:"consumer"`
	Topic      string `json:"topic"`
	Producer   string `json:"producer"`
	Aggregates int64  `json:"aggregates"`
	// Missing counts the positions before each aggregate's first waiting event.
	Missing int64 `json:"missing"`
	// Key is the aggregate that has waited longest, and Positions what it lacks.
	Key       string    `json:"key"`
	Positions Positions `json:"positions"`
}

// Positions is a range that includes both its ends.
type Positions struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

func (p Positions) String() string { return order.Missing(p.From-1, p.To) }

func gapOf(g statusstore.Gap) Gap {
	return Gap{
		Consumer: g.Consumer, Topic: g.Topic, Producer: g.Producer, Aggregates: g.Aggregates, Missing: g.Missing,
		Key: asText(g.Key), Positions: Positions{From: g.Reached + 1, To: g.Follows},
	}
}

// Cause says what is missing, and what mends it.
func (g Gap) Cause() string {
	var others string
	if g.Aggregates > 1 {
		others = fmt.Sprintf(", and %d keys lack %d events in all", g.Aggregates, g.Missing)
	}
	return fmt.Sprintf("consumer %s of %s waits for service %s: key %s lacks %s%s: run `millrace outbox replay --topic %[2]s` on %[3]s; "+
		"`millrace inbox retry` accepts the gap instead", g.Consumer, g.Topic, g.Producer, quoteShort(g.Key), g.Positions, others)
}

// heldCause is what the events that the check of order holds have in common, whatever their positions.
func heldCause(e inboxstore.ParkedEntry) string {
	if e.Hold != inboxstore.HeldByGap {
		return e.LastError
	}
	return fmt.Sprintf("it waits for missing events from service %s: run `millrace outbox replay` there, or retry it to accept the gap",
		inboxstore.Producer(e.Headers))
}

// orderAtStake says what a retry of the events that f matches does to their order, if anything.
func (o Operator) orderAtStake(ctx context.Context, f store.Filter) (string, error) {
	var notes []string
	f.Limit = 1
	for _, held := range []struct{ state, note string }{
		{stateWaiting, "This accepted the gap before waiting events: they apply without the missing ones, which will be late if they still come."},
		{stateLate, "Late events apply out of order, after later ones of their keys."},
	} {
		found, err := inboxstore.ListParked(ctx, o.Store, held.state, f)
		if err != nil {
			return "", err
		} else if len(found) > 0 {
			notes = append(notes, held.note)
		}
	}
	return strings.Join(notes, " "), nil
}

// beginsAtGap reports whether e is the first event after missing ones.
func beginsAtGap(e inboxstore.ParkedEntry) bool { return e.IsHead && e.Hold == inboxstore.HeldByGap }
