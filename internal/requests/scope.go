package requests

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/internal/store"
)

// turnLimit ends the wait of a command that is nested in another, and so could never start.
const turnLimit = 2 * time.Second

// Scope is a guarded request's transaction, for as long as its handler runs.
type Scope struct {
	tx    *store.Tx
	ended atomic.Bool
	turn  chan struct{} // commands take turns, since their savepoints share a connection
	wrote bool
}

type scopeKey struct{ owner *store.Store }

// From returns the open scope that ctx has on s. Work that outlives its request has none.
func From(ctx context.Context, s *store.Store) (*Scope, bool) {
	scope, ok := ctx.Value(scopeKey{s}).(*Scope)
	return scope, ok && !scope.ended.Load()
}

// during runs handler, and reports whether any of its commands succeeded.
func (s *Scope) during(handler func()) (wrote bool) {
	defer func() {
		s.turn <- struct{}{}
		s.ended.Store(true)
		wrote = s.wrote
		<-s.turn
	}()
	handler()
	return false
}

// Transact is the store's, but what fn does commits later, with the request's record.
func (s *Scope) Transact(ctx context.Context, opts store.TxOptions, fn func(*store.Tx) error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(turnLimit):
		return errors.New("millrace: another command of this request is still open: inside one, use its Tx")
	}
	if s.ended.Load() {
		return errors.New("millrace: the request ended before its command could start")
	} else if opts.Isolation != 0 {
		return errors.New("millrace: a command under NewIdempotent joins the request's transaction, and cannot choose its isolation")
	}
	err := s.tx.Attempt(ctx, func() error { return fn(s.tx) })
	s.wrote = s.wrote || err == nil
	return err
}
