package wait

import (
	"context"
	"sync"
	"time"
)

// joinTime is how long a call waits for others to join it.
const joinTime = 10 * time.Millisecond

// Joint makes one call for all the goroutines that ask at about the same time. Loops that rest until
// its beat do so each time. A call that is slow delays no later one.
type Joint[In, Out any] struct {
	call   func(context.Context, []In) (Out, error)
	origin time.Time

	mu   sync.Mutex
	open *jointCall[In, Out] // the call that has not yet begun
}

type jointCall[In, Out any] struct {
	asked   []In
	waiting int
	cancel  context.CancelFunc
	done    chan struct{}
	out     Out
	err     error
}

// NewJoint returns a Joint whose callers share the results of call, and must not change them.
func NewJoint[In, Out any](call func(context.Context, []In) (Out, error)) *Joint[In, Out] {
	return &Joint[In, Out]{call: call, origin: time.Now()}
}

// UntilBeat is the rest after which all loops of that period wake together.
func (j *Joint[In, Out]) UntilBeat(period time.Duration) time.Duration {
	return period - time.Since(j.origin)%period
}

// Do returns the result of a call that has in, and began after Do did. That call ends early only if all of its callers' contexts do.
func (j *Joint[In, Out]) Do(ctx context.Context, in In) (none Out, err error) {
	c := j.join(in)
	select {
	case <-c.done:
		return c.out, c.err
	case <-ctx.Done():
	}
	if j.leave(c) {
		c.cancel()
		<-c.done
	}
	return none, ctx.Err()
}

func (j *Joint[In, Out]) join(in In) *jointCall[In, Out] {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.open == nil {
		ctx, cancel := context.WithCancel(context.Background())
		j.open = &jointCall[In, Out]{cancel: cancel, done: make(chan struct{})}
		go j.run(ctx, j.open)
	}
	j.open.asked, j.open.waiting = append(j.open.asked, in), j.open.waiting+1
	return j.open
}

func (j *Joint[In, Out]) leave(c *jointCall[In, Out]) (last bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if c.waiting--; c.waiting == 0 && j.open == c {
		j.open = nil
	}
	return c.waiting == 0
}

func (j *Joint[In, Out]) run(ctx context.Context, c *jointCall[In, Out]) {
	defer close(c.done)
	defer c.cancel()
	if !Sleep(ctx, joinTime) {
		return
	}
	j.mu.Lock()
	if j.open == c {
		j.open = nil
	}
	j.mu.Unlock()
	c.out, c.err = j.call(ctx, c.asked)
}
