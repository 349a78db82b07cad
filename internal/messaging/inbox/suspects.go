package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/messaging"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// An event that kills its process is among the first new ones after the restart. So those few
// tries are recorded before they begin, and erased when they end. A record that is still there
// makes a suspect, which is tried alone in the process: only then is a death surely its own.
// Until all suspects are cleared, that can cost the process's other handlers half of their time.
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
	errSuspects = errors.New("an event may have killed a process, and must be tried alone")
)

// firstTries counts each partition's first new events, after which tries cost nothing more.
type firstTries struct {
	length int

	mu     sync.Mutex
	passed map[int32]int
}

func newFirstTries(length int) *firstTries {
	return &firstTries{length: length, passed: map[int32]int{}}
}

// covers keeps to an event that it has once covered, which may fail at first and kill only later.
func (v *firstTries) covers(batch []*entry) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return slices.ContainsFunc(batch, func(e *entry) bool { return e.suspicion >= recorded || v.passed[e.partition] < v.length })
}

func (v *firstTries) pass(batch []*entry) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, e := range batch {
		if e.suspicion >= recorded {
			v.passed[e.partition]++
		}
	}
}

// recordTry notes t's try if it is among the first, and returns what ends the record. The caller has
// its slot, so that an event which only waited is not suspected.
func (in *Inbox) recordTry(ctx context.Context, t transaction) (end func(result), err error) {
	if t.first == nil || !t.first.covers(t.batch) {
		return func(result) {}, nil
	}
	identities := make([]string, len(t.batch))
	for i, e := range t.batch {
		identities[i] = e.identity
	}
	tries, err := inboxstore.NoteTries(ctx, in.Store, identities, t.parked, suspectAt)
	if err != nil {
		return nil, err
	}
	if lone := t.batch[0]; lone.suspicion >= suspected && tries[lone.identity] >= suspectAt {
		return in.recordAlone(ctx, t, tries[lone.identity])
	}
	var cleared []string
	for _, e := range t.batch {
		switch count := tries[e.identity]; {
		case count >= suspectAt:
			e.suspicion, e.most, err = max(e.suspicion, suspected), 1, errSuspects
		case count > 0:
			e.suspicion, cleared = recorded, append(cleared, e.identity)
		case t.parked: // its row was locked
			e.suspicion, e.standing = unrecorded, inOthersHands
		default:
			e.suspicion = unrecorded
		}
	}
	if err != nil {
		in.erase(ctx, cleared)
		return nil, err
	}
	return func(r result) {
		if in.erase(ctx, cleared); r.err == nil {
			t.first.pass(t.batch)
		}
	}, nil
}

// recordAlone counts a suspect's death in advance. If the process outlives the handler, the suspect is cleared.
func (in *Inbox) recordAlone(ctx context.Context, t transaction, tries int) (end func(result), err error) {
	lone := t.batch[0]
	if tries >= deadlyAt || lone.suspicion == deadly {
		lone.suspicion = deadly
		return nil, cmp.Or(inboxstore.SetTries(ctx, in.Store, lone.identity, deadlyAt-1), errDeadly) // which leaves an operator's retry one life
	}
	in.Telemetry.Quiet.Warn("a process died while it handled an event, which is now tried alone", "consumer", in.Consumer, "topic", in.Topic, "id", lone.Label())
	return func(r result) {
		if r.err == nil || r.handled {
			lone.suspicion = recorded
			in.erase(ctx, []string{lone.identity})
			return
		}
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), eraseTime)
		defer cancel()
		_ = inboxstore.SetTries(grace, in.Store, lone.identity, tries) // failing that, it has a life less
	}, inboxstore.SetTries(ctx, in.Store, lone.identity, tries+1)
}

func (in *Inbox) erase(ctx context.Context, identities []string) {
	if len(identities) == 0 {
		return
	}
	grace, done := wait.Outlive(ctx, eraseTime)
	defer done()
	bounded, cancel := context.WithTimeout(grace, in.hold())
	defer cancel()
	if err := inboxstore.ForgetTries(bounded, in.Store, identities); err != nil {
		in.Telemetry.Quiet.Warn("cannot erase the record of a try, so its event may be tried alone", "error", telemetry.ErrorText(err))
	}
}
