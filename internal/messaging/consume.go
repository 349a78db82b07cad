package messaging

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/config"
	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/telemetry"
	"github.com/millrace/millrace/internal/wait"
)

// Consume keeps handler subscribed until ctx ends, through any outage of the source.
func Consume(ctx context.Context, source Source, sub store.Subscription, handler message.HandlerFunc, log *slog.Logger) {
	backoff := config.Backoff{Min: 100 * time.Millisecond, Max: 2 * time.Second}
	for failures := 1; ; failures++ {
		started := time.Now()
		err := source.Consume(ctx, sub, handler)
		if ctx.Err() != nil {
			return
		}
		if err == nil {
			err = errors.New("the subscriber closed")
		}
		if time.Since(started) > time.Minute {
			failures = 1
		}
		log.Warn("cannot consume; trying again", "consumer", sub.Consumer, "topic", sub.Topic, "error", telemetry.ErrorText(err))
		wait.Sleep(ctx, backoff.After(failures))
	}
}

// route runs a Watermill router of one handler until the subscription ends.
func route(ctx context.Context, subscriber message.Subscriber, sub store.Subscription, handler message.HandlerFunc) error {
	router, err := message.NewRouter(message.RouterConfig{}, watermill.NopLogger{})
	if err != nil {
		return err
	}
	router.AddConsumerHandler(sub.Consumer, sub.Topic, borrowed{subscriber}, func(msg *message.Message) error {
		// Not every subscriber gives its messages the subscription's context.
		defer endWith(ctx, msg)()
		_, err := handler(msg)
		return err
	})
	return router.Run(ctx)
}

// endWith makes msg's context also end when ctx does, until release.
func endWith(ctx context.Context, msg *message.Message) (release func()) {
	own := msg.Context()
	joined, cancel := context.WithCancel(own)
	stop := context.AfterFunc(ctx, cancel)
	if ctx.Err() != nil {
		cancel()
	}
	msg.SetContext(joined)
	return func() {
		stop()
		cancel()
		msg.SetContext(own)
	}
}

// borrowed keeps a router from closing a subscriber that it does not own.
type borrowed struct{ message.Subscriber }

func (borrowed) Close() error { return nil }
