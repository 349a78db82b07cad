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
)

const (
	topic    = "entries"
	patience = time.Minute
	// longLease outlasts a test: nothing is repeated because the machine was slow, and
	// nothing is rescued by a lease that ran out.
	longLease = 10 * time.Minute
)

// rig is one database and one broker, and starts the processes between them.
type rig struct {
	t      *testing.T
	url    string
	kafka  *broker.Broker
	client *millrace.Client // writes, and never forwards
	lease  time.Duration    // of the processes started from now on
	serial int
}

func onBothDatabases(t *testing.T, scenario func(*testing.T, *rig)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		t.Parallel()
		scenario(t, newRig(t, url))
	})
}

func newRig(t *testing.T, url string) *rig {
	r := &rig{t: t, url: url, kafka: kafkatest.Fake(t, broker.Options{}), lease: longLease}
	require.NoError(t, r.kafka.CreateTopic(topic, 4, nil))
	require.Zero(t, r.tool("migrate").Wait())
	cfg, err := millrace.LoadConfig(r.config())
	require.NoError(t, err)
	r.client, err = millrace.Open(t.Context(), cfg)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.client.Close()) })
	for _, table := range []string{"accounts", "mirrors"} {
		_, err := r.client.DB().Exec(`CREATE TABLE ` + table + ` (name text PRIMARY KEY, entries text NOT NULL)`)
		require.NoError(t, err)
	}
	return r
}

// config gives each process its own service name, so that ce_source tells who sent a record.
func (r *rig) config() string {
	r.serial++
	path := filepath.Join(r.t.TempDir(), "service.yaml")
	text := fmt.Sprintf(`service: ledger-%d
database: {url: %q}
kafka: {brokers: %q}
forwarder:
  lease: %s
  backoff: {min: 5ms, max: 50ms}
inbox:
  backoff: {min: 5ms, max: 50ms}
runs: {lease: %s, poll: 100ms}
`, r.serial, r.url, r.kafka.Addrs(), r.lease, r.lease)
	require.NoError(r.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (r *rig) tool(command string) *proctest.Child {
	return proctest.Start(r.t, proctest.Command{
		Path: proctest.Build(r.t, "cmd/millrace"), Args: []string{command, "--config", r.config()},
	})
}

func (r *rig) forwarder() *proctest.Child { return r.tool("forward") }

func (r *rig) consumer() *proctest.Child { return r.ledger("consume") }

func (r *rig) ledger(role string, args ...string) *proctest.Child {
	return proctest.Start(r.t, proctest.Command{
		Path: proctest.Build(r.t, "chaos/scenarios/ledger"), Args: append([]string{role, r.config()}, args...),
	})
}

// stop also shows that each process lived until now.
func (r *rig) stop(children ...*proctest.Child) {
	r.t.Helper()
	for _, child := range children {
		child.Signal(syscall.SIGTERM)
	}
	for _, child := range children {
		require.Zero(r.t, child.Wait(), "exit code after SIGTERM")
	}
}

func (r *rig) await(what string, happened func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(20 * time.Millisecond) {
		require.False(r.t, time.Now().After(deadline), "waited %s until %s", patience, what)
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
func (r *rig) commit(entry string, accounts ...string) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	require.NoError(r.t, r.client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		for _, account := range accounts {
			if err := enter(ctx, tx, account, entry); err != nil {
				return err
			}
		}
		return nil
	}))
}

// commitRounds adds that many distinct entries to each of fiveAccounts.
func (r *rig) commitRounds(rounds int) {
	r.t.Helper()
	for range rounds {
		r.serial++
		r.commit(fmt.Sprint("entry-", r.serial), fiveAccounts()...)
	}
}

func fiveAccounts() []string { return []string{"a", "b", "c", "d", "e"} }
