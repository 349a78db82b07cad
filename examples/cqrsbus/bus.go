// Package cqrsbus publishes through Watermill's CQRS event bus, to the outbox.
package cqrsbus

import (
	"github.com/ThreeDotsLabs/watermill/components/cqrs"

	"github.com/millrace/millrace"
)

// NewBus returns a bus whose events belong to one loan, and exist only if tx commits.
func NewBus(tx *millrace.Tx, loan string) (*cqrs.EventBus, error) {
	return cqrs.NewEventBusWithConfig(tx.Publisher(), cqrs.EventBusConfig{
		Marshaler:            cqrs.JSONMarshaler{GenerateName: cqrs.StructName},
		GeneratePublishTopic: func(cqrs.GenerateEventPublishTopicParams) (string, error) { return "loans", nil },
		OnPublish: func(p cqrs.OnEventSendParams) error {
			p.Message.Metadata.Set("partitionkey", loan)
			return nil
		},
	})
}
