package millrace

import (
	"github.com/millrace/millrace/internal/adapter"
	"github.com/millrace/millrace/internal/store"
)

func init() { //nolint:gochecknoinits // see package adapter
	adapter.Lend = func(pool store.LentPool) any { return Option(func(o *options) { o.db, o.lent = nil, pool }) }
	adapter.Inner = func(tx any) *store.Tx { return tx.(*Tx).inner }
	adapter.Choices = func(opts any) adapter.Chosen {
		o := newOptions(opts.([]Option))
		return adapter.Chosen{Lent: o.lent, HasDB: o.db != nil, HasTransport: o.transport != nil}
	}
	adapter.PartsOf = func(client any) adapter.Parts {
		c := client.(*Client)
		return adapter.Parts{Store: c.store, Engine: c.engine, Destination: c.destination}
	}
}
