// Package scenarios checks each guarantee under one chosen fault, with real processes.
package scenarios

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/proctest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const (
	topic = "entries"
	// longLease outlasts a test: nothing is repeated because the machine was slow, and
	// nothing is rescued by a lease that ran out.
	longLease = 10 * time.Minute
)

// scene is one database and one broker, and starts the processes between them.
type scene struct {
	*rig.Rig // its client writes, and never forwards
	url      string
	kafka    *broker.Broker
	lease    time.Duration // of the processes started from now on
	grace    time.Duration // likewise
	serial   int
	// kafkaKeys and inboxKeys are more settings for those processes, each after a comma.
	kafkaKeys, inboxKeys string
}

func onBothDatabases(t *testing.T, scenario func(*testing.T, *scene)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		t.Parallel()
		scenario(t, newScene(t, url))
	})
}

func newScene(t *testing.T, url string) *scene {
	return newSceneOn(t, url, newBroker(t, broker.Options{}))
}

func newBroker(t *testing.T, opts broker.Options) *broker.Broker {
	kafka := kafkatest.Fake(t, opts)
	require.NoError(t, kafka.CreateTopic(topic, 4, nil))
	return kafka
}

func newSceneOn(t *testing.T, url string, kafka *broker.Broker) *scene {
	r := &scene{Rig: &rig.Rig{T: t}, url: url, kafka: kafka, lease: longLease}
	require.Zero(t, r.tool("migrate").Wait())
	r.Rig = rig.Load(t, r.config())
	for _, table := range []string{"accounts", "mirrors"} {
		r.Exec(`CREATE TABLE ` + table + ` (name text PRIMARY KEY, entries text NOT NULL)`)
	}
	return r
}

// config gives each process its own service name, so that ce_source tells who sent a record.
func (r *scene) config() string {
	r.serial++
	path := filepath.Join(r.T.TempDir(), "service.yaml")
	text := fmt.Sprintf(`service: ledger-%d
shutdown_grace: %s
database: {url: %q}
kafka: {brokers: %q%s}
forwarder:
  lease: %s
  backoff: {min: 5ms, max: 50ms}
inbox: {backoff: {min: 5ms, max: 50ms}%s}
runs: {lease: %s, poll: 100ms}
`, r.serial, r.grace, r.url, r.kafka.Addrs(), r.kafkaKeys, r.lease, r.inboxKeys, r.lease)
	require.NoError(r.T, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (r *scene) tool(command ...string) *proctest.Child {
	return proctest.Start(r.T, proctest.Command{
		Path: proctest.Build(r.T, "cmd/millrace"), Args: append(command, "--config", r.config()),
	})
}

func (r *scene) forwarder() *proctest.Child { return r.tool("forward") }

func (r *scene) consumer() *proctest.Child { return r.ledger("consume") }

func (r *scene) ledger(role string, args ...string) *proctest.Child {
	return proctest.Start(r.T, proctest.Command{
		Path: proctest.Build(r.T, "chaos/scenarios/ledger"), Args: append([]string{role, r.config()}, args...),
	})
}

// stop also shows that each process lived until now.
func (r *scene) stop(children ...*proctest.Child) {
	r.T.Helper()
	for _, child := range children {
		child.Signal(syscall.SIGTERM)
	}
	for _, child := range children {
		require.Zero(r.T, child.Wait(), "exit code after SIGTERM")
	}
}

// enter writes one entry's event and state.
func enter(ctx context.Context, tx *millrace.Tx, account, entry string) error {
	if err := tx.Publish(ctx, millrace.Event{Topic: topic, Key: account, Type: "Entered", Payload: []byte(entry)}); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO accounts VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET entries = accounts.entries || ' ' || $2`, account, entry)
	return err
}

// commit adds one entry to each account, in one transaction.
func (r *scene) commit(entry string, accounts ...string) {
	r.T.Helper()
	ctx, cancel := context.WithTimeout(r.T.Context(), rig.Patience)
	defer cancel()
	require.NoError(r.T, r.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		for _, account := range accounts {
			if err := enter(ctx, tx, account, entry); err != nil {
				return err
			}
		}
		return nil
	}))
}

// commitRounds adds that many distinct entries to each of fiveAccounts.
func (r *scene) commitRounds(rounds int) {
	r.T.Helper()
	for range rounds {
		r.serial++
		r.commit(fmt.Sprint("entry-", r.serial), fiveAccounts()...)
	}
}

func fiveAccounts() []string { return []string{"a", "b", "c", "d", "e"} }
