package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/millrace/millrace/internal/admin/doctor"
	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/store"
)

func (t *tool) doctorCommand() *cobra.Command {
	var topics []string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the database and Kafka against the settings",
		Long: `Check the connections, the schema's version, the database's durability and the broker's limits
on kafka.session_timeout. For each topic, check that it exists, its min.insync.replicas, its
elections, its size limit, and its retention against inbox.retention. Nothing is changed.

Each consumer that is down, paused or behind is a warning.

Topics come from the consumers, the outbox and the inbox. Large tables are sampled, so name a
new or rarely used topic with --topic. Exit with 1 if a check fails, and with 0 if there are only warnings.`,
		Example: "  millrace doctor -c service.yaml --topic loans --topic decisions",
		Args:    cobra.NoArgs,
		RunE: t.withConfig(func(ctx context.Context, cfg config.Config, _ []string) error {
			open := func(ctx context.Context) (*store.Store, error) {
				return store.OpenExisting(ctx, cfg.Database, t.logger())
			}
			result := doctor.Doctor{Config: cfg, Open: open, Topics: topics}.Examine(ctx)
			if err := report(t, result, printFindings); err != nil || !result.Failed {
				return err
			}
			return errors.New("a check failed")
		}),
	}
	cmd.Flags().Func("topic", "also check the topic of this `name`; may be repeated", func(name string) error {
		topics = append(topics, name)
		return messaging.CheckTopic(name)
	})
	return t.offerJSON(cmd)
}

func printFindings(p *page, r doctor.Report) {
	p.row("LEVEL", "CHECK", "TOPIC", "FINDING")
	for _, f := range r.Findings {
		p.row(string(f.Level), f.Check, cmp.Or(f.Topic, "-"), f.Detail)
		if f.Remedy != "" {
			p.row("", "", "", "→ "+f.Remedy)
		}
	}
}
