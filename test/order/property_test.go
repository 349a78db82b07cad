package order_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/order"
	"github.com/millrace/millrace/internal/store"
	inboxstore "github.com/millrace/millrace/internal/store/inbox"
	outboxstore "github.com/millrace/millrace/internal/store/outbox"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

var seeds = flag.Uint64("seeds", 2, "how many histories each property test makes up")

const steps = 50

func TestEachEventAppliesOnceAndInOrderOrIsListed(t *testing.T) {
	eachSeed(t, func(w *world) {
		w.play(w.sendMangled, w.sendMangled, w.sendMangled, w.sendMangled, w.sendWithSkips, w.replayMangled, w.readAgain, w.breakHandler, w.mendHandler,
			w.skipListed, w.acceptGap, w.backUpProducer, w.restoreProducer, w.backUpConsumer, w.restoreConsumer)
		w.mendHandler()
		w.replay(outboxstore.Replay{Topic: rig.Loans})
		w.deliver(w.forward())
		w.requireSound(true)
	})
}

func TestWithNoLossOrSwapNoEventEverWaits(t *testing.T) {
	eachSeed(t, func(w *world) {
		w.lossless = true
		w.play(w.send, w.send, w.sendWithSkips, w.replayMangled, w.readAgain, w.breakHandler, w.mendHandler,
			w.skipListed, w.backUpProducer, w.restoreProducer, w.backUpConsumer, w.restoreConsumer)
		w.mendHandler()
		w.requireSound(true)
		require.NotContains(w.t, w.consumer.Logs.String(), "waits for missing")
		require.NotContains(w.t, w.consumer.Logs.String(), "set aside")
	})
}

// A world is a producer and a consumer, each with a database of its own, and the way between them.
type world struct {
	t                  *testing.T
	random             *rand.Rand
	lossless           bool
	producer, consumer *side
	wire               wire
	feed               rig.Feed
	handler            *rig.FlawedHandler
	broken             []string
	log                []*message.Message // all that the consumer was given
	events             []*committed
	reused             map[string]int // how many positions of a key its next events take again
}

// side is a service that can be backed up and restored.
type side struct {
	*rig.Rig
	operator admin.Operator
	restore  func()
	saved    int // how many events, or how much of the log, the backup has
}

func newSide(t *testing.T, url string) *side {
	r := rig.New(t, url, func(cfg *millrace.Config) { cfg.Inbox.RetryParked, cfg.Inbox.Attempts = 30*time.Millisecond, 2 })
	return &side{Rig: r, operator: r.Operator()}
}

// goBack leaves a running service as it is. Only the test's own connections are made again.
func (s *side) goBack() {
	s.restore()
	s.Rig = s.Replica()
	s.operator = s.Operator()
}

func eachSeed(t *testing.T, test func(*world)) {
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			dbtest.Each(t, func(t *testing.T, url string) {
				t.Parallel()
				w := &world{t: t, random: rand.New(rand.NewPCG(seed, 0)), feed: make(rig.Feed), handler: rig.FailingOn(), reused: map[string]int{}}
				if w.consumer = newSide(t, url); w.consumer.IsPostgres() {
					w.producer = newSide(t, dbtest.Postgres(t))
				} else {
					w.producer = newSide(t, dbtest.SQLite(t))
				}
				w.consumer.HandleLoans(w.handler.Handle, millrace.HandlerSource(w.feed))
				w.consumer.Start()
				w.consumer.AwaitCount(1, "millrace_subscriptions")
				test(w)
			})
		})
	}
}

// play has the consumer meet every key, since nothing tells it that an aggregate's very first events are missing.
func (w *world) play(moves ...func()) {
	w.publish(keys()...)
	w.deliver(w.forward())
	w.backUpProducer()
	w.backUpConsumer()
	for step := 0; step < steps; step += len(moves) {
		for _, i := range w.random.Perm(len(moves)) {
			moves[i]()
			w.requireSound(false)
		}
	}
}

func keys() []string { return []string{"ann", "bob", "cat"} }

func pick[T any](w *world, from []T) T { return from[w.random.IntN(len(from))] }

func idOf(number int) string { return fmt.Sprintf("019b0000-%04d-7000-8000-000000000000", number) }

func (w *world) publish(keys ...string) []*committed {
	var events []millrace.Event
	for _, key := range keys {
		e := &committed{id: idOf(len(w.events)), key: key, passable: w.reused[key] > 0 && !w.lossless}
		w.reused[key] = max(0, w.reused[key]-1)
		w.events, events = append(w.events, e), append(events, rig.Named(key, e.id)...)
	}
	w.producer.Publish(events...)
	return w.events[len(w.events)-len(keys):]
}

func (w *world) publishSome() []*committed {
	some := make([]string, 2+w.random.IntN(8))
	for i := range some {
		some[i] = pick(w, keys())
	}
	return w.publish(some...)
}

// forward runs a forwarder until the outbox is empty.
func (w *world) forward() []*message.Message {
	forwarder := w.producer.Replica(millrace.WithTransport(&w.wire, nil))
	stop := forwarder.Start()
	w.producer.AwaitCount(0, rig.PendingRows)
	stop()
	require.NoError(w.t, forwarder.Close())
	return w.wire.take()
}

func (w *world) deliver(messages []*message.Message) {
	w.log = append(w.log, messages...)
	w.readFrom(len(w.log) - len(messages))
}

func (w *world) readFrom(offset int) {
	ctx, cancel := context.WithTimeout(w.t.Context(), rig.Patience)
	defer cancel()
	for _, msg := range w.log[offset:] {
		w.t.Log("deliver", msg.UUID, msg.Metadata["partitionkey"], msg.Metadata[order.Header])
		for w.feed.Hand(ctx, msg.Copy()) != nil {
			require.NoError(w.t, ctx.Err(), "the consumer did not take %s", msg.UUID)
		}
	}
}

func (w *world) send() {
	w.publishSome()
	w.deliver(w.forward())
}

func (w *world) sendMangled() {
	w.publishSome()
	w.deliver(mangle(w.random, w.forward()))
}

func (w *world) sendWithSkips() {
	events := w.publishSome()
	for _, i := range w.random.Perm(len(events))[:2] {
		events[i].withdrawn = true
		_, err := w.producer.operator.SkipOutbox(w.t.Context(), admin.Selection{IDs: []string{events[i].id}})
		require.NoError(w.t, err)
	}
	w.deliver(w.forward())
}

func (w *world) replay(what outboxstore.Replay) {
	_, err := w.producer.operator.Replay(w.t.Context(), what, false)
	require.NoError(w.t, err)
}

func (w *world) replayMangled() {
	w.replay(outboxstore.Replay{Key: pick(w, keys())})
	w.deliver(mangle(w.random, w.forward()))
}

// readAgain is what follows a crash or a rebalance.
func (w *world) readAgain() { w.readFrom(max(0, len(w.log)-w.random.IntN(25))) }

func (w *world) breakHandler() {
	id := idOf(len(w.events) + w.random.IntN(6))
	w.broken = append(w.broken, id)
	w.handler.Set(id, rig.ErrBroken)
}

func (w *world) mendHandler() {
	for _, id := range w.broken {
		w.handler.Set(id, nil)
	}
	w.broken = nil
}

// operate has the consumer's operator act on one of the listed events that suit it. A waiting event
// that is first in its queue then goes, and with it the claim of the missing ones to come before it.
func (w *world) operate(act func(context.Context, admin.Selection) (admin.Changed, error), suits func(inboxstore.ParkedEntry) bool) {
	listed := slices.DeleteFunc(w.list(), func(e inboxstore.ParkedEntry) bool { return !e.SkippedAt.IsZero() || !suits(e) })
	if len(listed) == 0 {
		return
	}
	chosen := pick(w, listed)
	w.t.Log("operate on", chosen.ID, chosen.Hold, chosen.IsHead)
	_, err := act(w.t.Context(), admin.Selection{IDs: []string{chosen.ID}})
	require.NoError(w.t, err)
	for _, e := range w.events {
		e.passable = e.passable || chosen.Hold == inboxstore.HeldByGap && chosen.IsHead && e.key == chosen.Key && (e.id < chosen.ID || w.isUndone(chosen.ID))
	}
}

func (w *world) isUndone(id string) bool {
	return slices.ContainsFunc(w.events, func(e *committed) bool { return e.id == id && e.undone })
}

func (w *world) skipListed() {
	w.operate(w.consumer.operator.SkipInbox, func(inboxstore.ParkedEntry) bool { return true })
}

func (w *world) acceptGap() {
	w.operate(w.consumer.operator.RetryInbox, func(e inboxstore.ParkedEntry) bool { return e.Hold == inboxstore.HeldByGap && e.IsHead })
}

func (w *world) backUpProducer() {
	w.producer.restore, w.producer.saved = dbtest.Backup(w.t, w.producer.Config.Database.URL), len(w.events)
}

func (w *world) restoreProducer() {
	w.t.Log("restore the producer to", w.producer.saved)
	w.producer.goBack()
	for _, e := range w.events[w.producer.saved:] {
		if !e.undone {
			e.undone = true
			w.reused[e.key]++
		}
	}
}

func (w *world) backUpConsumer() {
	w.consumer.restore, w.consumer.saved = dbtest.Backup(w.t, w.consumer.Config.Database.URL), len(w.log)
}

func (w *world) restoreConsumer() {
	w.t.Log("restore the consumer")
	w.consumer.goBack()
	w.readFrom(w.consumer.saved)
}

func (w *world) list() []inboxstore.ParkedEntry {
	entries, err := inboxstore.ListParked(w.t.Context(), w.consumer.operator.Store, "all", store.Filter{Limit: len(w.events)})
	require.NoError(w.t, err)
	return entries
}

// requireSound waits until the consumer has nothing more that it can do, and has the judge look.
func (w *world) requireSound(replayed bool) {
	w.t.Helper()
	var listed []inboxstore.ParkedEntry
	w.consumer.Await("the parked events that can be applied", func() bool {
		listed = w.list()
		return !slices.ContainsFunc(listed, func(e inboxstore.ParkedEntry) bool {
			return e.IsHead && e.Hold == "" && !slices.Contains(w.broken, e.ID)
		})
	})
	h := history{events: w.events, effects: map[string][]string{}, listed: map[string]fate{}, replayed: replayed}
	for _, key := range keys() {
		h.effects[key] = w.consumer.Effects(key)
	}
	for _, e := range listed {
		h.listed[e.ID] = map[inboxstore.Hold]fate{"": parked, inboxstore.HeldByGap: waiting, inboxstore.HeldAsLate: late}[e.Hold]
		if !e.SkippedAt.IsZero() {
			h.listed[e.ID] = skipped
		}
	}
	require.Empty(w.t, judge(h), "applied: %v\nlisted: %v", h.effects, h.listed)
	if w.lossless {
		require.Subset(w.t, []fate{parked, skipped}, slices.Collect(maps.Values(h.listed)))
	}
}
