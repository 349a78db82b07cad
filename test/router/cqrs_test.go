package router_test

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/ThreeDotsLabs/watermill/components/cqrs"
	"github.com/ThreeDotsLabs/watermill/components/requestreply"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const commands = "commands"

type (
	Pay  struct{ Value string }
	Paid struct{ Value string }
)

func oneAccount(string, *message.Message) (string, error) { return "account", nil }

func write(ctx context.Context, key, value string) error {
	tx, _ := millrace.TxFrom(ctx)
	return rig.Apply(ctx, tx, rig.Event(key, value))
}

// processCommands gives router the handler, and returns the bus that reaches it.
func processCommands(r *rig.Rig, router *message.Router, handler cqrs.CommandHandler) *cqrs.CommandBus {
	createTopics(r, commands)
	processor, err := cqrs.NewCommandProcessorWithConfig(router, cqrs.CommandProcessorConfig{
		Marshaler:              cqrs.JSONMarshaler{},
		GenerateSubscribeTopic: func(cqrs.CommandProcessorGenerateSubscribeTopicParams) (string, error) { return commands, nil },
		SubscriberConstructor: func(p cqrs.CommandProcessorSubscriberConstructorParams) (message.Subscriber, error) {
			return r.Subscriber(p.HandlerName)
		},
	})
	require.NoError(r.T, err)
	require.NoError(r.T, processor.AddHandlers(handler))
	bus, err := cqrs.NewCommandBusWithConfig(r.Publisher(oneAccount, millrace.PublisherCommits()), cqrs.CommandBusConfig{
		Marshaler:            cqrs.JSONMarshaler{},
		GeneratePublishTopic: func(cqrs.CommandBusGeneratePublishTopicParams) (string, error) { return commands, nil },
	})
	require.NoError(r.T, err)
	return bus
}

// everyThirdFails is a handler's last step.
func everyThirdFails() func(error) error {
	var calls atomic.Int32
	return func(err error) error {
		if calls.Add(1)%3 == 0 {
			return rig.ErrBroken
		}
		return err
	}
}

func TestEachHandlerOfEachCQRSProcessorGetsEveryMessageOnceAndInOrder(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		router := r.NewRouter()
		events, err := cqrs.NewEventBusWithConfig(r.Publisher(oneAccount), cqrs.EventBusConfig{
			Marshaler:            cqrs.JSONMarshaler{},
			GeneratePublishTopic: func(cqrs.GenerateEventPublishTopicParams) (string, error) { return rig.Loans, nil },
		})
		require.NoError(t, err)
		flaky := everyThirdFails()
		bus := processCommands(r, router, cqrs.NewCommandHandler("payer", func(ctx context.Context, pay *Pay) error {
			return flaky(errors.Join(write(ctx, "payer", pay.Value), events.Publish(ctx, Paid(*pay))))
		}))
		writing := func(key string, last func(error) error) func(context.Context, *Paid) error {
			return func(ctx context.Context, paid *Paid) error { return last(write(ctx, key, paid.Value)) }
		}

		processor, err := cqrs.NewEventProcessorWithConfig(router, cqrs.EventProcessorConfig{
			Marshaler:              cqrs.JSONMarshaler{},
			GenerateSubscribeTopic: func(cqrs.EventProcessorGenerateSubscribeTopicParams) (string, error) { return rig.Loans, nil },
			SubscriberConstructor: func(p cqrs.EventProcessorSubscriberConstructorParams) (message.Subscriber, error) {
				return r.Subscriber(p.HandlerName)
			},
		})
		require.NoError(t, err)
		require.NoError(t, processor.AddHandlers(cqrs.NewEventHandler("mail", writing("mail", everyThirdFails()))))
		groups, err := cqrs.NewEventGroupProcessorWithConfig(router, cqrs.EventGroupProcessorConfig{
			Marshaler:              cqrs.JSONMarshaler{},
			GenerateSubscribeTopic: func(cqrs.EventGroupProcessorGenerateSubscribeTopicParams) (string, error) { return rig.Loans, nil },
			SubscriberConstructor: func(p cqrs.EventGroupProcessorSubscriberConstructorParams) (message.Subscriber, error) {
				return r.Subscriber(p.EventGroupName)
			},
		})
		require.NoError(t, err)
		for _, group := range []string{"books", "reports"} {
			require.NoError(t, groups.AddHandlersGroup(group,
				cqrs.NewGroupEventHandler(writing(group+" first", func(err error) error { return err })),
				cqrs.NewGroupEventHandler(writing(group+" second", everyThirdFails()))))
		}
		r.StartRouter(router)
		r.Start()

		values := rig.Numbers(1, 10)
		for _, value := range values {
			require.NoError(t, bus.Send(t.Context(), Pay{value}))
		}
		for _, key := range []string{"payer", "mail", "books first", "books second", "reports first", "reports second"} {
			awaitEffects(r, key, values...)
		}
		require.Equal(t, []string{"router_test.Paid", "router_test.Pay"}, r.Column("SELECT DISTINCT type FROM millrace_outbox ORDER BY type"))
	})
}

// asking runs a requestreply handler that writes its command and then fails unless that is a number. It returns the way to ask.
func asking(r *rig.Rig, ackErrors bool) func(value string) (<-chan requestreply.Reply[int], context.CancelFunc) {
	createTopics(r, "replies")
	backend, err := requestreply.NewPubSubBackend(requestreply.PubSubBackendConfig{
		Publisher: r.Publisher(oneAccount), AckCommandErrors: ackErrors,
		SubscriberConstructor: func(p requestreply.PubSubBackendSubscribeParams) (message.Subscriber, error) {
			return r.Subscriber(string(p.OperationID))
		},
		GeneratePublishTopic:   func(requestreply.PubSubBackendPublishParams) (string, error) { return "replies", nil },
		GenerateSubscribeTopic: func(requestreply.PubSubBackendSubscribeParams) (string, error) { return "replies", nil },
	}, requestreply.BackendPubsubJSONMarshaler[int]{})
	require.NoError(r.T, err)
	router := r.NewRouter()
	bus := processCommands(r, router, requestreply.NewCommandHandlerWithResult("payer", backend, func(ctx context.Context, pay *Pay) (int, error) {
		if err := write(ctx, "payer", pay.Value); err != nil {
			return 0, err
		}
		return strconv.Atoi(pay.Value)
	}))
	r.StartRouter(router)
	r.Start()
	return func(value string) (<-chan requestreply.Reply[int], context.CancelFunc) {
		replies, cancel, err := requestreply.SendWithReplies(r.T.Context(), bus, backend, Pay{value})
		require.NoError(r.T, err)
		return replies, cancel
	}
}

func TestAReplyCommitsWithItsCommandAndAFailedCommandParksWithNone(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		ask := asking(r, false)
		replies, cancel := ask("7")
		defer cancel()
		reply := rig.Receive(t, replies)
		require.NoError(t, reply.Error)
		require.Equal(t, 7, reply.HandlerResult)

		_, cancel = ask("seven")
		defer cancel()
		r.AwaitCount(1, rig.ParkedRows)
		require.Equal(t, []string{"7"}, r.Effects("payer"))
		require.Equal(t, 1, r.Count("millrace_outbox WHERE topic = 'replies'"))
	}, rig.RetriedByHand)
}

func TestUnderAckCommandErrorsWhatAFailedCommandWroteCommitsWithItsReply(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		replies, cancel := asking(r, true)("seven")
		defer cancel()
		require.ErrorContains(t, rig.Receive(t, replies).Error, "invalid syntax")
		require.Equal(t, []string{"seven"}, r.Effects("payer"))
		require.Zero(t, r.Count(rig.ParkedRows))
	})
}
