package millrace

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/runs"
	"github.com/millrace/millrace/internal/store"
)

// Checkpointer keeps a durable run's progress, as JSON of at most 1 MiB.
type Checkpointer[S any] struct{ claim *runs.Claim }

// State returns a copy of the last state whose Save committed, or the zero value.
func (cp *Checkpointer[S]) State() S {
	state, _ := cp.decode() // both the run's start and Save have checked it
	return state
}

// Stopping reports whether the process is shutting down, so that the run's context ends within shutdown_grace.
// A long run can then save its state and return [RetryAfter], and a peer goes on from there.
func (cp *Checkpointer[S]) Stopping() bool { return cp.claim.Stopping() }

func (cp *Checkpointer[S]) decode() (state S, err error) {
	if saved := cp.claim.Saved(); saved != nil {
		return runs.Decode[S]("checkpoint", *saved)
	}
	return state, nil
}

// Save stores state, and fails if the run has passed to another worker. With the context
// that [Client.WithTx] gives, it commits with that transaction's writes; with any other, it
// is an error while the run has a transaction open.
func (cp *Checkpointer[S]) Save(ctx context.Context, state S) error {
	text, err := runs.Encode(state)
	if err == nil {
		_, err = runs.Decode[S]("checkpoint", text)
	}
	if err != nil {
		return Permanent(fmt.Errorf("millrace: save the checkpoint: %w", err))
	}
	var inner *store.Tx
	if tx, ok := TxFrom(ctx); ok && tx.claim == cp.claim {
		inner = tx.inner
	}
	if err := cp.claim.Save(ctx, inner, text); err != nil {
		return fmt.Errorf("millrace: save the checkpoint: %w", err)
	}
	return nil
}
