package kafka

import (
	"errors"
	"sync"
	"syscall"
	"time"
)

// refusalMemory is shorter than sarama's rest between two tries, so a lone client's retry always dials.
const refusalMemory = 200 * time.Millisecond

// refusals lets the clients of one Cluster share a broker's refusal. Each subscription has clients
// that retry by themselves, so the dials in an outage would otherwise grow with their number.
type refusals struct {
	mu        sync.Mutex
	byAddress map[string]refusal
}

type refusal struct {
	err error
	at  time.Time
}

func newRefusals() *refusals { return &refusals{byAddress: map[string]refusal{}} }

// note takes the failure of a connection that never had an answer. It ignores timeouts and
// cancellations, which belong to one client.
func (r *refusals) note(address string, err error) {
	if errors.Is(err, syscall.ECONNREFUSED) || hungUp(err) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.byAddress[address] = refusal{err, time.Now()}
	}
}

// recent returns nil unless the broker has only just refused a connection.
func (r *refusals) recent(address string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := r.byAddress[address]; time.Since(last.at) < refusalMemory {
		return last.err
	}
	return nil
}
