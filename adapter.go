package millrace

import (
	"github.com/millrace/millrace/internal/adapter"
	"github.com/millrace/millrace/internal/store"
)

func init() { //nolint:gochecknoinits // see package adapter
	adapter.Lend = func(pool store.LentPool) any { return Option(func(o *options) { o.db, o.lent = nil, pool }) }
	adapter.Inner = func(tx any) *store.Tx { return tx.(*Tx).inner }
}
