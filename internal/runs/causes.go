package runs

import (
	"errors"
	"sync"

	runstore "github.com/millrace/millrace/internal/store/runs"
	"github.com/millrace/millrace/internal/telemetry"
)

const maxCauses = 1000

// causes keeps the errors of runs that owe their hook, since the database has only their text.
type causes struct {
	mu    sync.Mutex
	byRun map[string]error
}

func (c *causes) keep(id string, cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byRun == nil || len(c.byRun) >= maxCauses { // those that peers have settled are never forgotten otherwise
		c.byRun = map[string]error{}
	}
	c.byRun[id] = cause
}

func (c *causes) of(owed runstore.OwedHook) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	// The run may since have been retried, and have failed in another way on a peer.
	if cause, kept := c.byRun[owed.ID]; kept && telemetry.ErrorText(cause) == owed.LastError {
		return cause
	}
	return errors.New(owed.LastError)
}

func (c *causes) forget(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.byRun, id)
}
