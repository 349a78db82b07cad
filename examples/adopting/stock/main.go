// This service opens the loans that its arguments name, and books each opened loan, until it is interrupted.
// It needs DATABASE_URL, KAFKA_BROKERS, and the tables loans (id) and ledger (loan).
package main

import (
	"context"
	"database/sql"
	"log"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/components/cqrs"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	_ "github.com/lib/pq"
)

type LoanOpened struct{ Loan string }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	db := must(sql.Open("postgres", os.Getenv("DATABASE_URL")))
	brokers := strings.Split(os.Getenv("KAFKA_BROKERS"), ",")
	marshaler := cqrs.JSONMarshaler{GenerateName: cqrs.StructName}

	router := must(message.NewRouter(message.RouterConfig{}, watermill.NewSlogLogger(nil)))
	router.AddMiddleware(middleware.Retry{MaxRetries: 3, InitialInterval: time.Second}.Middleware, middleware.Recoverer)
	addForwarder(router, db, brokers)

	processor := must(cqrs.NewEventProcessorWithConfig(router, cqrs.EventProcessorConfig{
		Marshaler:              marshaler,
		GenerateSubscribeTopic: func(cqrs.EventProcessorGenerateSubscribeTopicParams) (string, error) { return "loans", nil },
		SubscriberConstructor: func(p cqrs.EventProcessorSubscriberConstructorParams) (message.Subscriber, error) {
			return newKafkaSubscriber(brokers, p.HandlerName, router.Logger())
		},
	}))
	check(processor.AddHandlers(cqrs.NewEventHandler("ledger", func(ctx context.Context, e *LoanOpened) error {
		_, err := db.ExecContext(ctx, "INSERT INTO ledger (loan) VALUES ($1)", e.Loan)
		return err
	})))

	for _, loan := range os.Args[1:] {
		tx := must(db.BeginTx(ctx, nil))
		must(tx.ExecContext(ctx, "INSERT INTO loans (id) VALUES ($1)", loan))
		outbox := newOutboxPublisher(tx)
		bus := must(cqrs.NewEventBusWithConfig(outbox, cqrs.EventBusConfig{
			Marshaler:            marshaler,
			GeneratePublishTopic: func(cqrs.GenerateEventPublishTopicParams) (string, error) { return "loans", nil },
			OnPublish: func(p cqrs.OnEventSendParams) error {
				p.Message.Metadata.Set("loan", loan)
				return nil
			},
		}))
		check(bus.Publish(ctx, LoanOpened{Loan: loan}))
		check(tx.Commit())
	}
	check(router.Run(ctx))
}

// partitionKey keeps each loan's events in order.
func partitionKey(_ string, msg *message.Message) (string, error) {
	return msg.Metadata.Get("loan"), nil
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
