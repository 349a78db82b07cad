package inbox

import (
	"context"
	"strconv"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/messaging"
)

// session handles the events of partitions whose offsets it holds back until they have committed.
type session struct {
	engine
	inbox      *Inbox
	partitions map[int32]*partition
	arrivals   int64
}

type partition struct {
	backlog
	line string
}

// Begin implements messaging.Receiver.
func (in *Inbox) Begin(ctx context.Context, partitions []int32, finished func(partition int32, offset, next int64), check messaging.DatabaseCheck) messaging.Session {
	in.forgetSalt()
	s := &session{inbox: in, partitions: map[int32]*partition{}}
	for _, id := range partitions {
		s.partitions[id] = &partition{line: strconv.Itoa(int(id))}
	}
	guard := &fence{check: check, failures: &in.failures}
	s.open(ctx, in.Grace, newDispatcher(in.Config.Concurrency, in.Config.Batch), newFirstTries(max(1, in.Config.Concurrency)*in.Config.Batch))
	s.work = func(ctx context.Context, t transaction) verdict { return in.receive(ctx, t, guard) }
	s.done = func(batch []*entry) {
		for _, e := range batch {
			finished(e.partition, e.offset, s.partitions[e.partition].remove(e))
		}
	}
	return s
}

// Offer implements messaging.Session.
func (s *session) Offer(msg *message.Message) {
	e := s.inbox.entryOf(msg)
	p := s.partitions[e.partition]
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	s.arrivals++
	e.age = s.arrivals
	p.add(e)
	s.queue.add(s.lineOf(e, p), e)
	s.pump()
}

func (s *session) lineOf(e *entry, p *partition) string {
	switch {
	case s.queue.workers == 0:
		return p.line
	case e.Key == "":
		return e.identity
	}
	return e.Key
}

// Wait implements messaging.Session.
func (s *session) Wait(patience context.Context) {
	defer context.AfterFunc(patience, s.cut)()
	s.inbox.keepAttempts(s.wait()...)
}
