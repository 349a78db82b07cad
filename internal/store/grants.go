package store

import "context"

// OpenGrant gives Millrace's tables to every role, or to one that a web gateway lends to its visitors.
// Its names are quoted for SQL.
type OpenGrant struct {
	Grantee string
	Tables  string // with commas between
}

// ReadOpenGrants finds them, as default privileges leave them on new tables.
func (s *Store) ReadOpenGrants(ctx context.Context) ([]OpenGrant, error) {
	return collect(ctx, s, s.db, "read_open_grants", func(g *OpenGrant) []any { return []any{&g.Grantee, &g.Tables} })
}
