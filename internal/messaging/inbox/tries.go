package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/internal/hunt"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/wait"
)

// An event that kills its process is among the first new ones after the restart. So those few tries
// are recorded before they begin, and erased when they end. What stays on record is the deaths that
// package hunt goes by. A batch with a suspect is a trial, beside which no other handler runs.
const (
	suspectAt   = hunt.Repeated + 1 // with the record of this try
	deathsAlone = 2
	deadlyAt    = suspectAt + deathsAlone
	// eraseTime is what erasing a record may add to a shutdown.
	eraseTime = time.Second
)

var (
	errDeadly = fmt.Errorf("%w: the process died %d times while it handled this event alone, so only an operator retries it",
		messaging.ErrPermanent, deathsAlone)
	errSuspects = errors.New("an event may have killed a process, and must be tried in less company")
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

func (t transaction) isTrial() bool {
	return t.first != nil && slices.ContainsFunc(t.batch, func(e *entry) bool { return e.suspicion >= suspected })
}

// recordTry notes t's try if it is among the first, and returns what ends the record. The caller has
// its slot, so that an event which only waited is not suspected.
func (in *Inbox) recordTry(ctx context.Context, t transaction) (end func(result), err error) {
	if t.first == nil || !t.first.covers(t.batch) {
		return func(result) {}, nil
	}
	if err := in.outlived.erase(ctx, in.Store); err != nil {
		return nil, err
	}
	identities := make([]string, len(t.batch))
	for i, e := range t.batch {
		identities[i] = e.identity
	}
	records, err := inboxstore.NoteTries(ctx, in.Store, identities, t.parked, suspectAt)
	if err != nil {
		return nil, err
	}
	others, suspects, crowded := t.sort(records)
	if crowded {
		in.endTries(ctx, others, inboxstore.UndoTries)
		return nil, errSuspects
	}
	if len(suspects) > 0 {
		if err := in.recordTrial(ctx, t.batch, suspects, records[suspects[0]].Tries); err != nil {
			return nil, err
		}
	}
	return func(r result) {
		// A batch that failed may not have reached its deadly event.
		how := inboxstore.UndoTries
		if r.err == nil || len(t.batch) == 1 && r.handled && !r.cancelled {
			how, t.batch[0].suspicion = inboxstore.ForgetTries, min(t.batch[0].suspicion, recorded)
		}
		if in.endTries(ctx, append(others, suspects...), how); r.err == nil {
			t.first.pass(t.batch)
		}
	}, nil
}

// sort tells the suspects from the other events that have a record, and reports whether one has too much company.
func (t transaction) sort(records map[string]inboxstore.Record) (others, suspects []string, crowded bool) {
	for _, e := range t.batch {
		switch record := records[e.identity]; {
		case record.Tries >= suspectAt:
			company := cmp.Or(record.Company, len(t.batch))
			if record.Tries > suspectAt {
				company = 1
			}
			crowded = crowded || e.suspicion < suspected || company < len(t.batch)
			e.suspicion, e.most, suspects = max(e.suspicion, suspected), min(e.most, company), append(suspects, e.identity)
		case record.Tries > 0:
			e.suspicion, others = recorded, append(others, e.identity)
		case t.parked: // its row was locked
			e.suspicion, e.standing = unrecorded, inOthersHands
		default:
			e.suspicion = unrecorded
		}
	}
	return others, suspects, crowded
}

// recordTrial writes in advance what a death would mean: half the company, or a life less for an event that is alone.
func (in *Inbox) recordTrial(ctx context.Context, batch []*entry, suspects []string, tries int) error {
	record := inboxstore.Record{Tries: suspectAt, Company: hunt.Half(len(batch))}
	if lone := batch[0]; len(batch) == 1 {
		if record.Tries = tries + 1; tries >= deadlyAt || lone.suspicion == deadly {
			lone.suspicion, record.Tries = deadly, deadlyAt-1 // which leaves an operator's retry one life
			return cmp.Or(inboxstore.SetTries(ctx, in.Store, suspects, record), errDeadly)
		}
	}
	in.Telemetry.Quiet.Warn("processes have died repeatedly over some events, which are now tried apart from all others",
		"consumer", in.Consumer, "topic", in.Topic, "events", len(batch), "id", batch[0].Label())
	return inboxstore.SetTries(ctx, in.Store, suspects, record)
}

func (in *Inbox) endTries(ctx context.Context, identities []string, how func(context.Context, *store.Store, []string) error) {
	if len(identities) == 0 {
		return
	}
	grace, done := wait.Outlive(ctx, eraseTime)
	defer done()
	bounded, cancel := context.WithTimeout(grace, in.hold())
	defer cancel()
	if how(bounded, in.Store, identities) != nil {
		in.outlived.add(identities)
	}
}

// outlived holds the tries that have ended, but that an outage has left on record as if they were deaths.
type outlived struct {
	mu         sync.Mutex
	identities []string
}

func (o *outlived) add(identities []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.identities = append(o.identities, identities...)
}

func (o *outlived) erase(ctx context.Context, s *store.Store) (err error) {
	o.mu.Lock()
	identities := o.identities
	o.identities = nil
	o.mu.Unlock()
	if len(identities) > 0 {
		if err = inboxstore.ForgetTries(ctx, s, identities); err != nil {
			o.add(identities)
		}
	}
	return err
}
