package kafka

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/wait"
)

// requestsInFlight from one queue. Records gather meanwhile, and fewer, larger requests cost both sides less.
const requestsInFlight = 2

// longestIdle is well below the time after which brokers hang up, which would cost a run an attempt.
const longestIdle = time.Minute

// errThrottled marks a send that ran out of time while the broker held this client to its quota.
var errThrottled = fmt.Errorf("%w: the broker throttles this client: raise its produce quota", messaging.ErrUntried)

// batcher gathers the runs that wait for one broker into requests. Those for one partition share a batch.
type batcher struct {
	lifetime context.Context // of its connections
	kafka    Cluster
	timeout  time.Duration
	working  *sync.WaitGroup
	spaces   sync.Pool // of *recordSpace

	mu     sync.Mutex
	queues map[queueID]*queue
}

// queueID keeps the runs that need a batch to themselves apart, so that they delay no others.
type queueID struct {
	leader string // its address
	alone  bool
}

type queue struct {
	queueID
	waiting []*waitingRun
	senders int
	conn    *sarama.Broker // nil until it is needed, and after a failure
	usedAt  time.Time
	// throttledUntil is when the broker will read from this client again.
	throttledUntil time.Time
}

type waitingRun struct {
	recordRun
	ctx     context.Context // its sender's, who may give up
	since   time.Time
	lateAt  time.Time // after which a send alone would have no fair chance
	verdict chan error
}

func newBatcher(lifetime context.Context, k Cluster, timeout time.Duration, working *sync.WaitGroup) *batcher {
	return &batcher{
		lifetime: lifetime, kafka: k, timeout: timeout, working: working, queues: map[queueID]*queue{},
		spaces: sync.Pool{New: func() any { return new(recordSpace) }},
	}
}

// send returns the verdict on the batch that run went in.
func (b *batcher) send(ctx context.Context, leader string, run recordRun, alone bool) error {
	now, allowed := time.Now(), b.timeout
	if deadline, ok := ctx.Deadline(); ok { // refusals may have used up some of its time
		allowed = min(allowed, deadline.Sub(now))
	}
	w := &waitingRun{recordRun: run, ctx: ctx, since: now, lateAt: now.Add(allowed / 2), verdict: make(chan error, 1)}
	q := b.enqueue(queueID{leader, alone}, w)
	var err error
	select {
	case err = <-w.verdict:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if (errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded)) && b.throttledUntil(q).After(w.since) {
		return errThrottled
	}
	return err
}

func (b *batcher) throttledUntil(q *queue) time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	return q.throttledUntil
}

func (b *batcher) enqueue(id queueID, w *waitingRun) *queue {
	b.mu.Lock()
	defer b.mu.Unlock()
	q := b.queues[id]
	if q == nil {
		q = &queue{queueID: id}
		b.queues[id] = q
	}
	if q.conn != nil && q.senders == 0 && w.since.Sub(q.usedAt) > longestIdle {
		_ = q.conn.Close() // nothing is in flight on it
		q.conn = nil
	}
	q.waiting, q.usedAt = append(q.waiting, w), w.since
	if q.senders < requestsInFlight {
		q.senders++
		b.working.Go(func() {
			for runs := b.take(q); runs != nil; runs = b.take(q) {
				b.produce(q, runs)
			}
		})
	}
	return q
}

// take returns the oldest runs that fit one request. With none, the caller is no longer a sender.
func (b *batcher) take(q *queue) (runs []*waitingRun) {
	// sarama would wait too, but then send runs whose senders have given up.
	wait.Sleep(b.lifetime, time.Until(b.throttledUntil(q)))
	b.mu.Lock()
	defer b.mu.Unlock()
	if q.senders > 1 && time.Since(q.throttledUntil) < b.timeout { // a second request would lie unread through the next throttle
		q.senders--
		return nil
	}
	total, batches := 0, map[partitionID]int{}
	q.waiting = slices.DeleteFunc(q.waiting, func(w *waitingRun) bool {
		switch batch := batches[w.to]; {
		case w.ctx.Err() != nil:
		case q.throttledUntil.After(w.since) && time.Since(w.since) > b.timeout/2:
			w.verdict <- errThrottled
		case q.alone && time.Now().After(w.lateAt):
			w.verdict <- messaging.ErrUntried
		case total > 0 && total+w.bytes > b.kafka.requestBytes(),
			batch > 0 && (q.alone || batch+w.bytes > b.kafka.Config.MaxMessageBytes):
			return false
		default:
			runs, total, batches[w.to] = append(runs, w), total+w.bytes, batch+w.bytes
		}
		return true
	})
	if runs == nil {
		q.senders--
	}
	return runs
}

func (b *batcher) produce(q *queue, runs []*waitingRun) {
	conn, space := b.connection(q), b.spaces.Get().(*recordSpace)
	response, err := exchange(conn, produceRequest(space, runs, b.kafka.Config.Compression, b.timeout))
	clear(space.records) // lets go of the payloads
	b.spaces.Put(space)
	if err != nil {
		b.discard(q, conn)
	} else if response.ThrottleTime > 0 {
		b.mu.Lock()
		q.throttledUntil = time.Now().Add(response.ThrottleTime)
		b.mu.Unlock()
	}
	for _, w := range runs {
		if err != nil {
			w.verdict <- err
		} else {
			w.verdict <- verdictOn(response, w.to)
		}
	}
}

func (b *batcher) connection(q *queue) *sarama.Broker {
	b.mu.Lock()
	defer b.mu.Unlock()
	if q.conn == nil {
		cfg := b.kafka.ClientConfig(b.lifetime, b.timeout)
		cfg.Net.MaxOpenRequests = requestsInFlight
		q.conn = sarama.NewBroker(q.leader)
		_ = q.conn.Open(cfg) // it only starts to dial, and the first request gets the outcome
	}
	return q.conn
}

// discard leaves alone a new connection that the queue's other sender has made since.
func (b *batcher) discard(q *queue, conn *sarama.Broker) {
	b.mu.Lock()
	if q.conn == conn {
		q.conn = nil
	}
	b.mu.Unlock()
	_ = conn.Close()
}

// distrustConnections has each connection that is idle replaced before its next use.
func (b *batcher) distrustConnections() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, q := range b.queues {
		q.usedAt = time.Time{}
	}
}

// close is called once no sender is left.
func (b *batcher) close() {
	for _, q := range b.queues {
		if q.conn != nil {
			_ = q.conn.Close()
		}
	}
}
