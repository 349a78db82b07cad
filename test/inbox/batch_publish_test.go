package inbox_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestBatchesThatPublishUnderEachOthersKeysDoNotDeadlock(t *testing.T) {
	l := newLane(rig.OnPostgres(t))
	var bothPublishedOne sync.WaitGroup
	bothPublishedOne.Add(2)
	meet := func() func() { return sync.OnceFunc(func() { bothPublishedOne.Done(); bothPublishedOne.Wait() }) }
	meets, keys := map[string]func(){"a": meet(), "b": meet()}, map[string][]string{"a": {"x", "y"}, "b": {"y", "x"}}
	l.open("a", "b")
	l.write(rounds(6, "a", "b")...)
	// A batch of 2 has room for one aggregate only.
	l.consume(mode{concurrency: 2, batch: 2}, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
		if e.ID == e.Key+"-3" {
			for _, key := range keys[e.Key] {
				if err := tx.Publish(ctx, rig.Event(key, e.ID)); err != nil {
					return err
				}
				meets[e.Key]()
			}
		}
		return rig.Apply(ctx, tx, e)
	}, millrace.HandlerAttempts(1))
	l.awaitEnd()
	l.awaitExactly(rounds(6, "a", "b")...)
	require.Equal(t, 4, l.Count("millrace_outbox"))
	require.NotContains(t, l.Logs.String(), "deadlock")
}

func TestWhatABatchPublishesIsAsIfEachEventHadBeenAlone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		before, after string // what a-3 runs around its publishing
		want          []string
	}{
		"from one buffer":   {"SELECT 1", "SELECT 1", []string{"a-1", "a-2", "a-3", "a-4"}},
		"in a savepoint":    {"SAVEPOINT s", "ROLLBACK TO s", []string{"a-1", "a-2", "a-4"}},
		"beside a function": {"SELECT announce()", "SELECT 1", []string{"a-1", "a-2", "sql", "a-3", "a-4"}},
	} {
		t.Run(name, func(t *testing.T) {
			l, buffer := newLane(rig.OnPostgres(t)), make([]byte, len("a-1"))
			l.Exec(`CREATE FUNCTION announce() RETURNS void LANGUAGE sql AS
				$$ INSERT INTO millrace_outbox (topic, aggregate_key, type, payload) VALUES ('loans', 'x', 't', 'sql') $$`)
			l.open("a")
			l.write(rounds(4, "a")...)
			l.consume(batched, func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
				copy(buffer, e.ID)
				publish := func() error {
					return tx.Publish(ctx, millrace.Event{Topic: "loans", Key: "x", Type: "t", Payload: buffer})
				}
				if e.ID != "a-3" {
					return publish()
				}
				return errors.Join(rig.ExecIn(ctx, tx, c.before), publish(), rig.ExecIn(ctx, tx, c.after))
			}, millrace.HandlerAttempts(1))
			l.awaitEnd()
			require.Equal(t, c.want, l.Column("SELECT encode(payload, 'escape') FROM millrace_outbox ORDER BY position"))
			require.Greater(t, l.largestBatch(), 1)
			require.NotContains(t, l.Logs.String(), cannotShare)
		})
	}
}
