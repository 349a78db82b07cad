package doctor

import (
	"context"
	"errors"
	"time"

	"github.com/millrace/millrace/internal/store"
	statusstore "github.com/millrace/millrace/internal/store/status"
)

const checkRights = "check that the database is healthy, and that its user may read Millrace's tables"

// examineDatabase also adds the topics that the tables name.
func (d Doctor) examineDatabase(ctx context.Context, topics map[string]use) []Finding {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	db, err := d.Open(ctx)
	if err != nil {
		return []Finding{found("database", "%v", err).fail("check database.url, and that the server is up and admits this host")}
	}
	defer db.Close()
	findings := append([]Finding{found("database", "connected to %s", db.Description())}, durability(ctx, db)...)
	switch err := db.CheckSchema(ctx); {
	case errors.Is(err, store.ErrSchema):
		return append(findings, found("schema", "%v", err).fail("run `millrace migrate`, and this tool, from the newest build that is deployed"))
	case err != nil:
		return append(findings, found("schema", "%v", err).fail(checkRights))
	}
	findings = append(findings, found("schema", "at this build's version"))
	findings = append(findings, exposure(ctx, db)...)
	findings = append(findings, d.warnings(ctx, db)...)
	if err := addTopics(ctx, db, topics); err != nil {
		findings = append(findings, found("topics", "cannot list them: %v", err).fail(checkRights))
	}
	findings = append(findings, d.consumers(ctx, db, topics)...)
	return append(findings, primary(ctx, db))
}

// commitTimeout leaves time for the checks that follow.
const commitTimeout = 5 * time.Second

func primary(ctx context.Context, db *store.Store) Finding {
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	switch err := db.CheckPrimary(ctx); {
	case errors.Is(err, store.ErrNoPrimary):
		return found("primary", "%v", err).fail("point database.url at the primary, and check that its synchronous standby is streaming")
	case err != nil:
		return found("primary", "not checked: %v", err).warn("run doctor as the service's own database user")
	}
	return found("primary", "the database accepts commits")
}

func durability(ctx context.Context, db *store.Store) (findings []Finding) {
	settings, err := statusstore.ReadDurability(ctx, db)
	if err != nil {
		return []Finding{found("durability", "cannot read the settings: %v", err).warn(checkRights)}
	}
	for _, s := range settings {
		f := found("durability", "%s is %s", s.Name, s.Value)
		switch {
		case s.Durable:
		case s.Name == "synchronous_standby_names":
			f = f.warn("name each standby that may take over: failing over to another loses commits whose events are already in Kafka")
		default:
			f = f.warn("set %s to on: a crash or a failover can undo a commit whose events are already in Kafka", s.Name)
		}
		findings = append(findings, f)
	}
	return findings
}

func addTopics(ctx context.Context, db *store.Store, topics map[string]use) error {
	sent, outboxErr := statusstore.OutboxTopics(ctx, db)
	for _, topic := range sent {
		topics[topic.Name] = use{sent: true, needed: topic.HasPending}
	}
	consumed, inboxErr := statusstore.InboxTopics(ctx, db)
	for _, name := range consumed {
		u := topics[name]
		u.consumed = true
		topics[name] = u
	}
	return errors.Join(outboxErr, inboxErr)
}
