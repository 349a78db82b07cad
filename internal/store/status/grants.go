package statusstore

import (
	"context"

	"github.com/millrace/millrace/internal/store"
)

// OpenGrant gives Millrace's tables to every role, or to one that a web gateway lends to its visitors.
// Its names are quoted for SQL.
type OpenGrant struct {
	Grantee string
	Tables  string // with commas between
}

// ReadOpenGrants finds them, as default privileges leave them on new tables.
func ReadOpenGrants(ctx context.Context, s *store.Store) ([]OpenGrant, error) {
	return store.Collect(ctx, s, queries.Named("read_open_grants"), func(g *OpenGrant) []any { return []any{&g.Grantee, &g.Tables} })
}
