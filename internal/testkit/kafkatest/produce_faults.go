package kafkatest

import (
	"math/rand/v2"
	"sync"
)

// ProduceFaults counts the faults that have fired, so that a test can show that it met one.
type ProduceFaults struct {
	Refused  int // produce requests refused
	LostAcks int // produce requests passed on and answered with an error
}

// Refuse answers that fraction of the produce requests to ProxiedAddrs with
// NOT_ENOUGH_REPLICAS. Kafka never sees them. Zero ends it.
func (c *Cluster) Refuse(fraction float64, seed uint64) { c.refusals.set(fraction, seed) }

// LoseAcks lets Kafka append that fraction of the produce requests to ProxiedAddrs that are
// not refused, and answers them with REQUEST_TIMED_OUT. Zero ends it.
func (c *Cluster) LoseAcks(fraction float64, seed uint64) { c.lostAcks.set(fraction, seed) }

// Faults returns the counts since the cluster's start.
func (c *Cluster) Faults() ProduceFaults {
	return ProduceFaults{Refused: c.refusals.count(), LostAcks: c.lostAcks.count()}
}

// odds pick a seeded fraction of draws.
type odds struct {
	mu       sync.Mutex
	fraction float64
	random   *rand.Rand
	hits     int
}

func (o *odds) set(fraction float64, seed uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.fraction, o.random = fraction, rand.New(rand.NewPCG(seed, seed))
}

func (o *odds) draw() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.fraction == 0 || o.random.Float64() >= o.fraction {
		return false
	}
	o.hits++
	return true
}

func (o *odds) count() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.hits
}
