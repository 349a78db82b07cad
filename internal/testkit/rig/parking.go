package rig

import (
	"context"
	"errors"
	"sync"

	"github.com/millrace/millrace"
)

const (
	ParkedRows = "millrace_parked WHERE skipped_at IS NULL"
	ParkedHead = "millrace_parked WHERE is_head"
)

var ErrBroken = errors.New("the handler is broken")

func RetriedByHand(cfg *millrace.Config) { cfg.Inbox.RetryParked = 0 }

// FlawedHandler writes each event's effect, and then fails for the values that are broken.
type FlawedHandler struct {
	mu     sync.Mutex
	broken map[string]error
	calls  map[string]int
}

func FailingOn(values ...string) *FlawedHandler {
	h := &FlawedHandler{broken: map[string]error{}, calls: map[string]int{}}
	for _, value := range values {
		h.Set(value, ErrBroken)
	}
	return h
}

func (h *FlawedHandler) Handle(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	err := Apply(ctx, tx, e)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.calls[string(e.Payload)]++
	return errors.Join(err, h.broken[string(e.Payload)])
}

func (h *FlawedHandler) Set(value string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.broken[value] = err
}

func (h *FlawedHandler) Called(value string) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.calls[value]
}
