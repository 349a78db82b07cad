package compat_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/proctest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const (
	released = "released"
	current  = "current"
)

const settings = `
service: ledger
database: {url: %q, max_connections: 10}
kafka: {brokers: [%s]}
inbox: {retry_parked: 1s%s}
runs: {poll: 100ms}
forwarder: {enabled: %t}
`

// postgresKeys are left out on SQLite, which has one writer.
const postgresKeys = ", concurrency: 4, batch: 20"

const tables = `
CREATE TABLE accounts (account text PRIMARY KEY, entries integer NOT NULL);
CREATE TABLE effects (account text NOT NULL, turn integer NOT NULL, payload text NOT NULL, build text NOT NULL);
CREATE INDEX effects_account ON effects (account);
CREATE TABLE worked (account text, number integer, build text NOT NULL, PRIMARY KEY (account, number))`

// A deployment is one database and one topic, on which either build of the service can run.
type deployment struct {
	*topic
	db       *rig.Rig
	configs  map[string]string          // paths, by build
	programs map[string]string          // by build
	running  map[string]*proctest.Child // by build
}

func newDeployment(t *testing.T, url string, programs map[string]string) *deployment {
	t.Helper()
	d := &deployment{topic: newTopic(t), configs: map[string]string{}, programs: programs, running: map[string]*proctest.Child{}}
	for build := range programs {
		var keys string
		if strings.HasPrefix(url, "postgres") {
			keys = postgresKeys
		}
		d.configure(build, url, keys, true)
	}
	d.db = rig.Load(t, d.configs[released]) // only for its pool: migrating is the services' work
	d.db.Exec(tables)
	return d
}

func (d *deployment) configure(build, url, inboxKeys string, forwards bool) {
	d.configs[build] = filepath.Join(d.t.TempDir(), "service.yaml")
	require.NoError(d.t, os.WriteFile(d.configs[build], fmt.Appendf(nil, settings, url, strings.Join(d.brokers, ", "), inboxKeys, forwards), 0o600))
}

func (d *deployment) start(build string, args ...string) {
	d.t.Helper()
	d.running[build] = proctest.Start(d.t, proctest.Command{Path: d.programs[build], Args: append([]string{build, d.configs[build]}, args...)})
	d.running[build].WaitLine("^started")
}

func (d *deployment) stopWriting(build string) {
	d.t.Helper()
	d.running[build].Signal(syscall.SIGUSR1)
	d.running[build].WaitLine("^not writing$")
}

func (d *deployment) stop(build string) {
	d.t.Helper()
	d.running[build].Signal(syscall.SIGTERM)
	require.Zero(d.t, d.running[build].Wait(), "the %s build's exit code", build)
	delete(d.running, build)
}

// await fails at once if a build that should be running has ended.
func (d *deployment) await(what string, happened func() bool) {
	d.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(50 * time.Millisecond) {
		require.True(d.t, time.Now().Before(deadline), "gave up waiting until %s", what)
		for build, process := range d.running {
			select {
			case <-process.Exited():
				d.t.Fatalf("the %s build ended before %s", build, what)
			default:
			}
		}
	}
}

// awaitMore waits until a count has risen by n from what it is now.
func (d *deployment) awaitMore(n int, from string, args ...any) {
	d.t.Helper()
	want := d.db.Count(from, args...) + n
	d.await(fmt.Sprintf("there are %d more of %s %v", n, from, args), func() bool { return d.db.Count(from, args...) >= want })
}

// awaitWorkBy waits until a build has handled more events and worked more runs, of those that either could.
func (d *deployment) awaitWorkBy(build string) {
	d.t.Helper()
	const ordinary = " WHERE build = $1 AND account NOT LIKE 'not-for-%'"
	d.awaitMore(25, "effects"+ordinary, build)
	d.awaitMore(5, "worked"+ordinary, build)
}

// awaitConsumed waits until everything that was published is sent, and read from Kafka.
func (d *deployment) awaitConsumed() {
	d.t.Helper()
	d.await("the outbox is empty", func() bool { return d.db.Count("millrace_outbox WHERE sent_at IS NULL") == 0 })
	d.await("the group has read the whole topic", func() bool { return d.lag() == 0 })
}

// awaitFinished is awaitConsumed, and waits for parked events and runs too.
func (d *deployment) awaitFinished() {
	d.t.Helper()
	d.awaitConsumed()
	d.await("nothing is parked", func() bool { return d.db.Count("millrace_parked") == 0 })
	d.await("every run has ended", func() bool { return d.db.Count("millrace_runs WHERE outcome IS NULL") == 0 })
}

// byAccount collects the second column of a query under its first.
func byAccount[T any](d *deployment, query string) map[string][]T {
	d.t.Helper()
	rows, err := d.db.DB().Query(query)
	require.NoError(d.t, err)
	defer rows.Close()
	values := map[string][]T{}
	for rows.Next() {
		var account string
		var value T
		require.NoError(d.t, rows.Scan(&account, &value))
		values[account] = append(values[account], value)
	}
	require.NoError(d.t, rows.Err())
	return values
}

// numbered lists 1 to n for each account that has n entries.
func numbered(entries map[string]int) map[string][]string {
	numbers := map[string][]string{}
	for account, n := range entries {
		for i := range n {
			numbers[account] = append(numbers[account], strconv.Itoa(i+1))
		}
	}
	return numbers
}

func (d *deployment) requireAllDoneOnceAndInOrder(when string) {
	d.t.Helper()
	entries := map[string]int{}
	for account, n := range byAccount[int](d, "SELECT account, entries FROM accounts") {
		entries[account] = n[0]
	}
	require.Equal(d.t, numbered(entries), byAccount[string](d, "SELECT account, number FROM worked ORDER BY number"), "runs, %s", when)
	require.Zero(d.t, d.db.Count("millrace_runs WHERE outcome <> 'succeeded'"), "runs that did not succeed, %s", when)
	maps.Copy(entries, d.strangers)
	require.Equal(d.t, numbered(entries), byAccount[string](d, "SELECT account, payload FROM effects ORDER BY turn"), "effects, %s", when)
}
