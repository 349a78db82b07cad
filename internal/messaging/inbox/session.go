package inbox

import (
	"context"
	"strconv"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace/millrace/internal/messaging"
	"github.com/millrace/millrace/internal/wait"
)

// sessionBytes of events may wait in a session, divided equally among its partitions.
const sessionBytes = 32 << 20

// session handles the events of partitions whose offsets it holds back until they have committed.
type session struct {
	engine
	inbox      *Inbox
	share      int
	partitions map[int32]*partition
	arrivals   int64
}

type partition struct {
	backlog
	line  string
	eased wait.Signal
}

// Begin implements messaging.Receiver.
func (in *Inbox) Begin(ctx context.Context, partitions []int32, mark func(partition int32, next int64), check messaging.DatabaseCheck) messaging.Session {
	in.forgetSalt()
	s := &session{inbox: in, share: sessionBytes / max(1, len(partitions)), partitions: map[int32]*partition{}}
	for _, id := range partitions {
		s.partitions[id] = &partition{line: strconv.Itoa(int(id)), eased: wait.NewSignal()}
	}
	guard := &fence{check: check, failures: &in.failures}
	s.open(ctx, in.Grace, newDispatcher(in.Config.Concurrency, in.Config.Batch), newFirstTries(max(1, in.Config.Concurrency)*in.Config.Batch))
	s.work = func(ctx context.Context, t transaction) verdict { return in.receive(ctx, t, guard) }
	s.done = func(batch []*entry) {
		for _, e := range batch {
			p := s.partitions[e.partition]
			mark(e.partition, p.remove(e))
			p.eased.Raise()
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
	for p.bytes >= s.share && s.ctx.Err() == nil {
		s.mu.Unlock()
		select {
		case <-p.eased:
		case <-s.ctx.Done():
		}
		s.mu.Lock()
	}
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
