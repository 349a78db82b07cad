package doctor

import (
	"context"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/store"
)

// warnings passes on what the running service has found, each under its kind.
func (d Doctor) warnings(ctx context.Context, db *store.Store) (findings []Finding) {
	warnings, err := admin.ReadWarnings(ctx, db, d.Config.Service)
	if err != nil {
		return []Finding{found("warnings", "cannot list them: %v", err).warn(checkRights)}
	}
	for _, w := range warnings {
		f := found(string(w.Kind), "%s", w.Detail).warn("%s", w.Remedy)
		f.Topic = w.Topic
		findings = append(findings, f)
	}
	return findings
}
