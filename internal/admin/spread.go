package admin

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/messaging/kafka"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
)

// SpreadReport is the outcome of Spread. Its JSON names are public.
type SpreadReport struct {
	Topic      string `json:"topic"`
	Partitions int32  `json:"partitions"`
	// Aggregates were placed over fewer partitions. Each of them may move.
	Aggregates int64 `json:"aggregates"`
	DryRun     bool  `json:"dry_run"`
}

// Spread places the aggregates from before partitions were added to a topic over all of them.
func (o Operator) Spread(ctx context.Context, topic string, dryRun bool) (SpreadReport, error) {
	report := SpreadReport{Topic: topic, DryRun: dryRun}
	switch {
	case messaging.CheckTopic(topic) != nil:
		return report, refuse(ErrBadRequest, "say which topic to spread: %s is no topic's name", quoteShort(topic))
	case o.Config.Forwarder.DebeziumSlot != "":
		return report, refuse(ErrBadRequest, "Debezium places the keys itself, over all partitions")
	case len(o.Config.Kafka.Brokers) == 0:
		return report, refuse(ErrBadRequest, "spreading needs kafka.brokers")
	}
	layout, err := kafka.NewCluster(o.Config.Service, o.Config.Kafka).Layout(ctx, topic, lookTimeout)
	if err != nil {
		return report, fmt.Errorf("nothing was changed, since the topic cannot be read: %w", err)
	}
	report.Partitions = layout.Partitions
	report.Aggregates, err = outboxstore.Spread(ctx, o.Store, topic, layout, dryRun)
	return report, err
}
