// Package control lets operators see and steer subscriptions through the database alone. Each
// process writes there how its subscriptions fare, and reads whether they are paused.
package control

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
	consumerstore "github.com/millrace/millrace/internal/store/consumers"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// joinPatience is how long a replica may wait for its group, with no error, before it counts as down.
const joinPatience = time.Minute

// Gauge measures a whole subscription's lag, in any replica. Close may be followed by Measure.
type Gauge interface {
	Measure(ctx context.Context) (consumerstore.Lag, error)
	// Ping fails if no broker answers.
	Ping(ctx context.Context) error
	Close()
}

// Settings describe one subscription. Group and Gauge are zero if the subscriber is the user's own.
type Settings struct {
	inboxstore.Subscription
	Group     string
	AllowGaps bool
	Gauge     Gauge
	Store     *store.Store
	Routine   consumerstore.Routine
	Telemetry *telemetry.Telemetry
}

// Member is one subscription in one process. It allows no work until Keep has found it not paused.
type Member struct {
	Settings
	replica string
	changed wait.Signal // the state is not the one last told

	mu        sync.Mutex
	allowed   chan struct{}   // closed while work may go on
	turn      context.Context // ends at the next pause; nil while no work may go on
	endTurn   context.CancelFunc
	paused    bool
	working   int
	consuming bool
	joinBy    time.Time
	faults    [messaging.PartCount]string // the errors that hold
	newError  string                      // one that has not been told, though it may have ended
}

// New returns a member that does nothing until Keep is called.
func New(settings Settings) *Member {
	return &Member{Settings: settings, replica: uuid.NewString(), changed: wait.NewSignal(), allowed: make(chan struct{})}
}

// SetConsuming says whether events can flow.
func (m *Member) SetConsuming(consuming bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.consuming != consuming {
		m.consuming = consuming
		m.beginAgain()
		m.changed.Raise()
	}
}

// beginAgain forgets the errors of a subscription that has given way to another.
func (m *Member) beginAgain() {
	m.faults[messaging.Subscribing], m.faults[messaging.Saving], m.faults[messaging.Fetching] = "", "", ""
	m.joinBy = time.Now().Add(joinPatience)
}

// Report implements messaging.Health.
func (m *Member) Report(part messaging.Part, err error) {
	var text string
	if err != nil && !errors.Is(err, consumerstore.ErrRestored) { // the subscription then only begins again
		text = telemetry.ErrorText(err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.fault()
	if part == messaging.Reaching && err == nil && m.faults[part] != "" {
		m.faults[messaging.Fetching] = "" // sarama reports no recovery, but soon fails again if there is none
	}
	m.faults[part] = text
	if now := m.fault(); now != "" && (now != before || now == text) {
		m.newError = now
	}
}

// fault is the most telling of the errors that hold, if any does.
func (m *Member) fault() string { return cmp.Or(m.faults[:]...) }

// admit waits out a pause. The member does not count as paused again until the caller has called
// leave. The returned context ends when a pause is asked for. admit fails only if ctx ends.
func (m *Member) admit(ctx context.Context) (turn context.Context, leave func(), err error) {
	for {
		m.mu.Lock()
		turn, allowed := m.turn, m.allowed
		if turn != nil {
			m.working++
			m.mu.Unlock()
			return turn, m.leave, nil
		}
		m.mu.Unlock()
		select {
		case <-allowed:
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
	}
}

func (m *Member) leave() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.working--; m.working == 0 && m.paused {
		m.changed.Raise()
	}
}

// UnlessPaused runs loop until ctx ends. A pause ends the loop's context, and a resume runs it again.
func (m *Member) UnlessPaused(ctx context.Context, loop func(context.Context)) {
	for ctx.Err() == nil {
		turn, leave, err := m.admit(ctx)
		if err != nil {
			return
		}
		both, release := wait.Either(ctx, turn)
		loop(both)
		release()
		leave()
	}
}

// obey lets work go on, or ends it.
func (m *Member) obey(paused bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if paused != m.paused {
		text := "an operator has resumed the consumer"
		if paused {
			text = "an operator has paused the consumer"
		}
		m.Telemetry.Log.Warn(text, "consumer", m.Consumer, "topic", m.Topic)
	}
	if m.paused = paused; paused {
		m.faults[messaging.Handling] = "" // nothing is tried, so nothing would end it
		m.beginAgain()
		m.forbid()
	} else if m.turn == nil {
		m.turn, m.endTurn = context.WithCancel(context.Background())
		m.beginAgain()
		close(m.allowed)
	}
}

func (m *Member) forbid() {
	if m.turn != nil {
		m.endTurn()
		m.turn, m.allowed = nil, make(chan struct{})
	}
}

// heartbeat is the state now. Its error stays new until told is called.
func (m *Member) heartbeat() (h consumerstore.Heartbeat, told func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	h = consumerstore.Heartbeat{Subscription: m.Subscription, Group: m.Group, Replica: m.replica, AllowsGaps: m.AllowGaps, State: consumerstore.ReplicaWaiting, NewError: m.newError}
	switch {
	case m.paused && m.working == 0:
		h.State = consumerstore.ReplicaPaused
	case m.consuming:
		h.State = consumerstore.ReplicaConsuming
	case m.faults[messaging.Subscribing] == "" && m.faults[messaging.Fetching] == "" && time.Now().Before(m.joinBy):
		h.State = consumerstore.ReplicaJoining
	}
	h.Failing, h.CutOff = m.fault() != "", m.faults[messaging.Reaching] != ""
	return h, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.newError == h.NewError {
			m.newError = ""
		}
	}
}
