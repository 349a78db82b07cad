package scenarios

import (
	"fmt"
	"net/netip"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const heldRows = "millrace_parked WHERE hold IS NOT NULL"

// downstream is another service on r's broker, with a database of the same kind.
func (r *scene) downstream() *scene {
	if r.IsPostgres() {
		return newSceneOn(r.T, dbtest.Postgres(r.T), r.kafka)
	}
	return newSceneOn(r.T, dbtest.SQLite(r.T), r.kafka)
}

// restore leaves the processes running. Only the test's own connections are made again.
func (r *scene) restore(backup func()) {
	backup()
	r.Rig = r.Replica()
}

// awaitMore waits until that many more entries have been applied.
func (r *scene) awaitMore(entries int) {
	r.T.Helper()
	want := r.applied().size() + entries
	r.Await("more effects", func() bool { return r.applied().size() >= want })
}

// requireMirrorOf is requireAppliedOnceInOrder for a consumer with a database of its own.
func (r *scene) requireMirrorOf(producer *scene) {
	r.T.Helper()
	producer.commit("last", fiveAccounts()...)
	r.awaitApplied("last", fiveAccounts()...)
	require.Equal(r.T, producer.committed(), r.applied())
	require.Zero(r.T, r.Count("millrace_parked"))
}

func TestPartitionsAddedUnderLoadMoveNoAccount(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		early, consumer, writer := r.forwarder(), r.consumer(), r.ledger("write", fiveAccounts()...)
		r.awaitMore(50)
		kafkatest.AddPartitions(t, r.kafka.Addrs(), topic, 9)
		late, joiner := r.forwarder(), r.consumer() // which learn the count at another time
		r.Await("an account on a new partition", func() bool {
			r.serial++
			r.commit("opened", fmt.Sprint("new-", r.serial))
			return slices.ContainsFunc(r.records(), func(record kafkatest.Record) bool { return record.Partition >= 4 })
		})
		r.stop(early)
		r.awaitMore(50)
		r.stop(writer)
		r.requireAppliedOnceInOrder()
		partitionOf := map[string]int32{}
		for _, record := range r.records() {
			if partition, seen := partitionOf[string(record.Key)]; seen {
				require.Equal(t, partition, record.Partition, "the partition of %s", record.Key)
			}
			partitionOf[string(record.Key)] = record.Partition
		}
		r.stop(late, consumer, joiner)
	})
}

func TestAConsumerWhoseDatabaseIsRestoredUnderLoadAppliesEverythingOnce(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		mirror := r.downstream()
		forwarder, consumer, writer := r.forwarder(), mirror.consumer(), r.ledger("write", fiveAccounts()...)
		mirror.awaitMore(50)
		backup := dbtest.Backup(t, mirror.url)
		for range 2 {
			mirror.awaitMore(100)
			mirror.restore(backup)
		}
		r.stop(writer)
		mirror.requireMirrorOf(r)
		r.stop(forwarder, consumer)
	})
}

func TestWhatAProducerCommitsAfterARestoreFollowsWhatItLost(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *scene) {
		mirror := r.downstream()
		r.commitRounds(3) // which the backup has as unsent
		backup := dbtest.Backup(t, r.url)
		forwarder, consumer := r.forwarder(), mirror.consumer()
		r.commitRounds(4)
		r.awaitDrained()
		want := r.committed()

		r.restore(backup)
		r.commitRounds(6)
		r.commit("last", fiveAccounts()...)
		for account, entries := range r.committed() {
			want[account] = append(want[account], entries[3:]...)
		}
		mirror.awaitApplied("last", fiveAccounts()...)
		require.Equal(t, want, mirror.applied())
		require.Zero(t, mirror.Count("millrace_parked"))
		r.stop(forwarder, consumer)
	})
}

func TestAfterALogLosesItsTailEventsWaitUntilAReplay(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		t.Parallel()
		dir, shorter := t.TempDir(), t.TempDir()
		r := newSceneOn(t, url, newBroker(t, broker.Options{Dir: dir}))
		mirror := r.downstream()
		r.commitRounds(3)
		forwarder := r.forwarder()
		r.awaitDrained()
		require.NoError(t, os.CopyFS(shorter, os.DirFS(dir)))
		consumer := mirror.consumer()
		r.commitRounds(2)
		r.commit("read", fiveAccounts()...)
		mirror.awaitApplied("read", fiveAccounts()...)

		// The tail has records that the consumer never read, and the log outgrows its place again before it looks.
		consumer.Signal(syscall.SIGSTOP)
		for _, entry := range []string{"perhaps-fetched", "unread"} {
			r.commit(entry, fiveAccounts()...)
			r.awaitDrained()
		}
		r.kafka.Close()
		port := int(netip.MustParseAddrPort(r.kafka.Addrs()[0]).Port())
		r.kafka = kafkatest.Fake(t, broker.Options{Dir: shorter, Port: port})
		r.commitRounds(8)
		r.awaitDrained()
		consumer.Signal(syscall.SIGCONT)

		rig.AwaitEqual(t, 8*5, func() int { return mirror.Count(heldRows) })
		require.Zero(t, r.tool("outbox", "replay", "--topic", topic).Wait())
		mirror.requireMirrorOf(r)
		r.stop(forwarder, consumer)
	})
}
