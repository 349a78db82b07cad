package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
)

// ErrSetsSettings marks a shared transaction in which one event may have changed a setting for the others.
var ErrSetsSettings = errors.New("the handler's SQL may change a setting")

var errRedefined = errors.New("a function or a table that the batch used was changed meanwhile")

// Postponed is what a shared transaction has published, but not yet written. Its package imports this one.
type Postponed interface {
	// Write writes it, and postpones nothing afterwards.
	Write(ctx context.Context) error
}

// Sharing watches a transaction in which several events are handled, one after another.
type Sharing struct {
	tx        *Tx
	catalog   *catalog
	postponed Postponed

	mu     sync.Mutex
	ran    map[string]sideEffect // by the statement's text
	setsBy string                // of the first that has one
}

// Share starts to watch the user's statements.
func (tx *Tx) Share(ctx context.Context, postponed Postponed) (_ *Sharing, err error) {
	s := &Sharing{tx: tx, catalog: tx.store.catalog.Load(), postponed: postponed, ran: map[string]sideEffect{}}
	if s.catalog == nil {
		if s.catalog, err = tx.currentCatalog(ctx); err != nil {
			return nil, err
		}
	}
	tx.sharing.Store(s)
	return s, nil
}

// Postponed is nil unless tx is shared, and on a database where transactions can deadlock.
func (tx *Tx) Postponed() Postponed {
	if s := tx.sharing.Load(); s != nil && tx.store.dialect.writesConcurrently() {
		return s.postponed
	}
	return nil
}

// foresee comes before each of a user's statements. It refuses none, so the handler sees no error that it would not see alone.
func (tx *Tx) foresee(ctx context.Context, query string) {
	tx.watchSession(query)
	if s := tx.sharing.Load(); s != nil && s.note(query).needsOutbox {
		_ = s.postponed.Write(ctx) // a failure has rolled tx back, which the statement then reports
	}
}

func (s *Sharing) note(query string) sideEffect {
	s.mu.Lock()
	defer s.mu.Unlock()
	effect, known := s.ran[query]
	if !known {
		effect = s.catalog.sideEffectOf(s.tx.store.dialect.tokens(), query)
		if s.ran[query] = effect; s.setsBy == "" {
			s.setsBy = effect.setsBy
		}
	}
	return effect
}

// Err is ErrSetsSettings once no other event may follow, and the transaction may not commit.
func (s *Sharing) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.setsBy != "" {
		return fmt.Errorf("%w, by way of %s", ErrSetsSettings, s.setsBy)
	}
	return nil
}

// Finish follows the last event. It makes sure that the statements were judged by today's catalog, and writes what was postponed.
func (s *Sharing) Finish(ctx context.Context) error {
	s.mu.Lock()
	ran := maps.Clone(s.ran)
	s.mu.Unlock()
	if len(ran) > 0 {
		current, err := s.tx.currentCatalog(ctx)
		if err != nil {
			return err
		}
		for query, effect := range ran {
			if current.version != s.catalog.version && current.sideEffectOf(s.tx.store.dialect.tokens(), query) != effect {
				return errRedefined
			}
		}
	}
	return s.postponed.Write(ctx)
}
