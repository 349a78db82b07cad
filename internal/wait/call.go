package wait

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"
)

// abandonAfter is how long users' code has to notice that its context has ended.
const abandonAfter = time.Second

// Call runs users' code and turns a panic into an error. Code that ignores the end of
// ctx is left behind, since Go cannot stop it: the caller must fence its writes.
func Call(ctx context.Context, fn func(context.Context) error) error { return CallUntil(ctx, ctx, fn) }

// Get is Call for code that returns a value.
func Get[T any](ctx context.Context, fn func(context.Context) (T, error)) (T, error) {
	var value, none T
	err := Call(ctx, func(ctx context.Context) (err error) {
		value, err = fn(ctx)
		return err
	})
	if err != nil { // fn may still be running
		return none, err
	}
	return value, nil
}

// CallUntil is Call that goes on waiting for fn until patience has ended too.
func CallUntil(ctx, patience context.Context, fn func(context.Context) error) error {
	result := make(chan error, 1)
	go func() {
		err := errors.New("the handler called runtime.Goexit")
		defer func() {
			if value := recover(); value != nil {
				err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
			}
			result <- err
		}()
		growStack()
		err = contain(fn(ctx))
	}()
	select {
	case err := <-result:
		return err
	case <-patience.Done():
	}
	select {
	case err := <-result:
		return err
	case <-time.After(abandonAfter):
		return fmt.Errorf("the handler ignored its context and was abandoned: %w", context.Cause(ctx))
	}
}

// growStack makes room for a call of the database while the stack is short. Growing step by step
// would copy it, deep inside that call, for every event.
//
//go:noinline
func growStack() {
	var room [8 << 10]byte
	runtime.KeepAlive(&room)
}
