package broker

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Faults counts the faults that have fired, so that a test can show that it met one.
type Faults struct {
	Refused  int // produce requests refused
	LostAcks int // produce requests appended and answered with an error
	Dropped  int // connections dropped by Stop
	Silenced int // replies held by Silence
	Delayed  int // replies held by Delay
}

// Faults returns the counts since Start.
func (b *Broker) Faults() Faults {
	return Faults{
		Refused:  b.refusals.count(),
		LostAcks: b.lostAcks.count(),
		Dropped:  int(b.listener.dropped.Load()),
		Silenced: int(b.listener.link.silenced.Load()),
		Delayed:  int(b.listener.link.delayed.Load()),
	}
}

// Stop drops every connection and refuses new ones. The data and the port are kept for Resume.
func (b *Broker) Stop() { b.listener.stop() }

// Resume accepts connections again after Stop.
func (b *Broker) Resume() error { return b.listener.resume() }

// Silence holds back every reply while it is on. Connections stay open and requests take effect.
func (b *Broker) Silence(on bool) { b.listener.link.silence(on) }

// Delay adds d to each reply, as distance would: pipelined requests wait together. Zero ends it.
func (b *Broker) Delay(d time.Duration) { b.listener.link.delay.Store(int64(d)) }

// Refuse answers that fraction of produce requests with NOT_ENOUGH_REPLICAS, and appends
// nothing of them. Zero ends it.
func (b *Broker) Refuse(fraction float64, seed uint64) { b.refusals.set(fraction, seed) }

// LoseAcks appends that fraction of the produce requests that are not refused, and answers
// them with REQUEST_TIMED_OUT. Zero ends it.
func (b *Broker) LoseAcks(fraction float64, seed uint64) { b.lostAcks.set(fraction, seed) }

// LoseNextAck does to one more produce request what LoseAcks does.
func (b *Broker) LoseNextAck() { b.lostAcks.forceNext() }

func (b *Broker) installFaults() {
	const forever = -1
	produce := []kmsg.Key{kmsg.Produce}
	b.cluster.Fault(
		kfake.Fault{Keys: produce, Count: forever, Err: kerr.NotEnoughReplicas, When: b.refusals.picks},
		kfake.Fault{Keys: produce, Count: forever, Err: kerr.RequestTimedOut, When: b.lostAcks.picks},
	)
}

// A lottery picks the requests that fail.
type lottery struct {
	mu       sync.Mutex
	random   *rand.Rand
	fraction float64
	forced   int
	picked   int

	// kfake asks again for each topic and partition of a request, which must not be a new draw.
	last       kmsg.Request
	lastPicked bool
}

func (l *lottery) set(fraction float64, seed uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fraction, l.random = fraction, rand.New(rand.NewPCG(seed, seed))
}

func (l *lottery) forceNext() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forced++
}

func (l *lottery) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.picked
}

func (l *lottery) picks(request kmsg.Request) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if request != l.last {
		l.last, l.lastPicked = request, l.draw()
		if l.lastPicked {
			l.picked++
		}
	}
	return l.lastPicked
}

func (l *lottery) draw() bool {
	if l.forced > 0 {
		l.forced--
		return true
	}
	return l.fraction > 0 && l.random.Float64() < l.fraction
}
