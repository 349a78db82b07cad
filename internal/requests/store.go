package requests

import (
	"context"

	"github.com/millrace/millrace/internal/store"
)

// Store is what the guard needs of the database. It also tells one client's scopes from another's.
type Store interface {
	Transact(ctx context.Context, opts store.TxOptions, fn func(*store.Tx) error) error
	IsOutage(err error) bool
}
