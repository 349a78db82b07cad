package doctor

import (
	"context"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

// warnings passes on what the running service has found, each under its kind.
func (d Doctor) warnings(ctx context.Context, db *store.Store) (findings []Finding) {
	warnings, err := admin.ReadWarnings(ctx, db, d.Config.Service)
	if err != nil {
		return []Finding{found("warnings", "cannot list them: %v", err).warn(checkRights)}
	}
	for _, w := range warnings {
		findings = append(findings, findingOf(w))
	}
	return findings
}

// compaction warns also for a consumer that is stopped, which is when compaction gets ahead of it.
func compaction(topic string, consumers []string) (findings []Finding) {
	for _, consumer := range consumers {
		findings = append(findings, findingOf(admin.CompactionWarning(inboxstore.Subscription{Consumer: consumer, Topic: topic})))
	}
	return findings
}

func findingOf(w admin.Warning) Finding {
	f := found(string(w.Kind), "%s", w.Detail).warn("%s", w.Remedy)
	f.Topic = w.Topic
	return f
}
