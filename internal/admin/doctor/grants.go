package doctor

import (
	"context"

	"github.com/millrace/millrace/internal/store"
	statusstore "github.com/millrace/millrace/internal/store/status"
)

// exposure finds the grants that were made since the last `millrace migrate`, which revokes them.
func exposure(ctx context.Context, db *store.Store) (findings []Finding) {
	grants, err := statusstore.ReadOpenGrants(ctx, db)
	if err != nil {
		return []Finding{found("grants", "cannot read them: %v", err).warn(checkRights)}
	}
	for _, g := range grants {
		findings = append(findings, found("grants", "%s has rights on Millrace's tables, so strangers may read or forge events", g.Grantee).
			warn("see that the service's role has grants of its own, then run as the tables' owner: REVOKE ALL ON %s FROM %s;", g.Tables, g.Grantee))
	}
	return findings
}
