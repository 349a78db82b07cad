package doctor

import (
	"context"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/store"
)

// consumers has a finding for each subscription, and adds its topic to those that are checked.
func (d Doctor) consumers(ctx context.Context, db *store.Store, topics map[string]use) (findings []Finding) {
	const check = "consumer"
	consumers, err := admin.ReadConsumers(ctx, db, d.Config)
	if err != nil {
		return []Finding{found(check, "cannot list them: %v", err).warn(checkRights)}
	}
	for _, c := range consumers {
		f := found(check, "%s", c.Summary())
		if detail, remedy := c.Trouble(); detail != "" {
			f = found(check, "%s; %s", detail, c.Summary()).warn("%s", remedy)
		} else if c.Paused {
			f = f.warn("run `millrace consumer resume` when it may go on")
		} else if c.NeverWritten {
			f = f.warn("check that the topic's name is the one that the producer uses")
		}
		f.Topic = c.Topic
		findings = append(findings, f)
		if c.Group != "" {
			u := topics[c.Topic]
			u.consumed, u.needed = true, u.needed || c.Replicas > 0
			if !c.AllowsGaps {
				u.needEveryEvent = append(u.needEveryEvent, c.Consumer)
			}
			topics[c.Topic] = u
		}
	}
	return findings
}
