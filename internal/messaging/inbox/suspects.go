package inbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// An event that kills its process is among the first new ones after the restart. So those few
// tries are recorded before they begin, and erased when they end. A record that is still there
// makes a suspect, which is tried alone in the process: only then is a death surely its own.
const (
	suspectAt   = 2 // the record of this try, and of one that never ended
	deathsAlone = 3
	deadlyAt    = suspectAt + deathsAlone
	// eraseTime is what erasing a record may add to a shutdown.
	eraseTime = time.Second
)

var (
	errDeadly = fmt.Errorf("%w: the process died %d times while it handled this event alone, so only an operator retries it",
		messaging.ErrPermanent, deathsAlone)
	errSuspects = errors.New("the batch holds suspects")
)

// vigil counts each partition's first new events, after which tries cost nothing more.
type vigil struct {
	length int

	mu     sync.Mutex
	passed map[int32]int
}

func newVigil(length int) *vigil { return &vigil{length: length, passed: map[int32]int{}} }

// covers keeps to an event that it has once covered, which may fail at first and kill only later.
func (v *vigil) covers(batch []*entry) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.ContainsFunc(batch, func(e *entry) bool { return e.recorded || v.passed[e.partition] < v.length })
}

func (v *vigil) pass(batch []*entry) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, e := range batch {
		if e.recorded {
			v.passed[e.partition]++
		}
	}
}

// watched runs t, with a record of the try if the vigil covers it.
func (in *Inbox) watched(ctx context.Context, t transaction, watch *vigil) (r result) {
	if !watch.covers(t.batch) {
		return in.throughMiddleware(ctx, t)
	}
	identities := make([]string, len(t.batch))
	for i, e := range t.batch {
		identities[i] = e.identity
	}
	bounded, cancel := context.WithTimeout(ctx, in.hold())
	defer cancel()
	tries, err := in.Store.NoteTries(bounded, identities, t.parked, suspectAt)
	if err != nil {
		return result{err: err, cancelled: ctx.Err() != nil}
	}
	var cleared []string
	for _, e := range t.batch {
		e.recorded = tries[e.identity] > 0
		if e.suspected = tries[e.identity] >= suspectAt; e.suspected {
			e.most = 1
		} else if e.recorded {
			cleared = append(cleared, e.identity)
		}
	}
	defer func() { in.erase(ctx, cleared) }()
	switch lone := t.batch[0]; {
	case !slices.ContainsFunc(t.batch, func(e *entry) bool { return e.suspected }):
		r = in.throughMiddleware(ctx, t)
	case len(t.batch) > 1:
		return result{err: errSuspects}
	default:
		if r = in.trySuspect(ctx, t, tries[lone.identity]); !lone.suspected {
			cleared = identities
		}
	}
	if r.err == nil {
		watch.pass(t.batch)
	}
	return r
}

// trySuspect clears the suspicion if the process outlives the handler.
func (in *Inbox) trySuspect(ctx context.Context, t transaction, tries int) result {
	lone := t.batch[0]
	record := func(ctx context.Context, tries int) error {
		bounded, cancel := context.WithTimeout(ctx, in.hold())
		defer cancel()
		return in.Store.SetTries(bounded, lone.identity, tries)
	}
	if tries >= deadlyAt {
		if err := record(ctx, deadlyAt-1); err != nil { // which leaves an operator's retry one life
			return result{err: err, cancelled: ctx.Err() != nil}
		}
		return result{err: errDeadly, handled: true}
	}
	in.Telemetry.Quiet.Warn("a process died while it handled an event, which is now tried alone", "consumer", in.Consumer, "topic", in.Topic, "id", lone.Label())
	t.alone = func(ctx context.Context) error { return record(ctx, tries+1) }
	r := in.throughMiddleware(ctx, t)
	if lone.suspected = r.err != nil && !r.handled; lone.suspected {
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), eraseTime)
		defer cancel()
		r.err = errors.Join(r.err, record(grace, tries))
	}
	return r
}

func (in *Inbox) erase(ctx context.Context, identities []string) {
	if len(identities) == 0 {
		return
	}
	grace, done := wait.Outlive(ctx, eraseTime)
	defer done()
	bounded, cancel := context.WithTimeout(grace, in.hold())
	defer cancel()
	if err := in.Store.ForgetTries(bounded, identities); err != nil {
		in.Telemetry.Quiet.Warn("cannot erase the record of a try, so its event may be tried alone", "error", telemetry.ErrorText(err))
	}
}
