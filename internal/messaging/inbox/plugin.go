package inbox

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/ThreeDotsLabs/watermill/message"
)

var (
	errNoPlugin = errors.New("the router lacks the inbox, so its handlers would run with no transaction: " +
		"write router.AddPlugin(client.InboxPlugin()) before router.Run")
	errLateHandler = errors.New("the router is already running, so the inbox could not be this handler's innermost middleware: " +
		"add the handler before router.Run, or to a router of its own")
)

// routing puts the inbox middleware on those of a router's handlers that an inbox feeds.
type routing struct {
	router *message.Router
	added  sync.Once
	// fed says whether an inbox feeds the handler that has just subscribed. A router builds a handler's
	// chain straight after that, and gives middleware no other way to know whose chain it is in.
	fed chan bool
}

// Plug is the router plugin.
func Plug(router *message.Router) {
	r := &routing{router: router, fed: make(chan bool, 1)}
	router.AddSubscriberDecorators(func(subscriber message.Subscriber) (message.Subscriber, error) {
		// This is after the last plugin, which may have added middleware of its own.
		r.added.Do(func() { router.AddMiddleware(r.middleware) })
		return routedSubscriber{subscriber, r}, nil
	})
}

func (r *routing) middleware(next message.HandlerFunc) message.HandlerFunc {
	if <-r.fed {
		return middleware(next)
	}
	return next
}

// routedSubscriber tells an inbox, through any decorators, that the router has the plugin.
type routedSubscriber struct {
	message.Subscriber
	*routing
}

// subscribing is one call of a routedSubscriber.
type subscribing struct {
	late          bool
	fed, returned atomic.Bool
}

type subscribingKey struct{}

func (s routedSubscriber) Subscribe(ctx context.Context, topic string) (<-chan *message.Message, error) {
	call := &subscribing{late: s.router.IsRunning()}
	messages, err := s.Subscriber.Subscribe(context.WithValue(ctx, subscribingKey{}, call), topic)
	if call.returned.Store(true); err == nil {
		s.fed <- call.fed.Load()
	}
	return messages, err
}

// JoinRouter is for a Subscribe that an inbox will serve. It reports whether a router is the caller,
// and fails unless that router's handler can have the inbox.
func JoinRouter(ctx context.Context) (routed bool, err error) {
	call, found := ctx.Value(subscribingKey{}).(*subscribing)
	switch found = found && !call.returned.Load(); { // a handler's context has its own subscription's call
	case found && call.late:
		return false, errLateHandler
	case found:
		call.fed.Store(true)
		return true, nil
	case calledByRouter():
		return false, errNoPlugin
	}
	return false, nil
}

// calledByRouter reads the stack. A router shows itself in no other way before it has run a handler.
func calledByRouter() bool {
	runHandlers := runtime.FuncForPC(reflect.ValueOf((*message.Router).RunHandlers).Pointer()).Name()
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if frame.Function == runHandlers {
			return true
		}
	}
	return false
}
