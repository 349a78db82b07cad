package doctor

import "context"

// exposure only warns, and migrations revoke nothing: the service's own role may rely on such a grant.
func exposure(ctx context.Context, db Store) (findings []Finding) {
	grants, err := db.ReadOpenGrants(ctx)
	if err != nil {
		return []Finding{found("grants", "cannot read them: %v", err).warn(checkRights)}
	}
	for _, g := range grants {
		findings = append(findings, found("grants", "%s has rights on Millrace's tables, so strangers may read or forge events", g.Grantee).
			warn("see that the service's role has grants of its own, then run as the tables' owner: REVOKE ALL ON %s FROM %s;", g.Tables, g.Grantee))
	}
	return findings
}
