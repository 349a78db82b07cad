package database_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/netfault"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestUsersArgumentsMeanWhatTheyMeanToPlainLibPQ(t *testing.T) {
	r := rig.OnPostgres(t)
	require.Equal(t, []string{"1234 1"}, r.Column("SELECT $1::int || ' ' || ($2::jsonb ->> 'a')", []byte("1234"), []byte(`{"a": 1}`)))
}

// throughProxy returns another URL of a database, and the proxy behind that URL.
func throughProxy(t *testing.T, direct string) (string, *netfault.Proxy) {
	t.Helper()
	address, err := url.Parse(direct)
	require.NoError(t, err)
	proxy, err := netfault.Start(address.Host)
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	address.Host = proxy.Addr()
	return address.String(), proxy
}

func TestWorkResumesAfterTheDatabasesConnectionsFallSilent(t *testing.T) {
	t.Parallel()
	direct := rig.New(t, dbtest.Postgres(t))
	proxied, proxy := throughProxy(t, direct.Config.Database.URL)
	direct.Config.Database.URL, direct.Config.Forwarder.Lease, direct.Config.Inbox.Timeout = proxied, 2*time.Second, time.Second
	r := direct.Replica()
	r.HandleLoans(rig.Apply)
	stop := r.Start()
	direct.Publish(rig.Event("a", "1"))
	direct.AwaitCount(1, "effects")
	proxy.Abandon()
	direct.Publish(rig.Event("a", "2"))
	direct.AwaitCount(2, "effects")
	require.Positive(t, proxy.Counts().Silenced)
	proxy.Abandon()
	stop()
}

func TestHandlersLeaveConnectionsForCommandsAndReads(t *testing.T) {
	r := rig.OnPostgres(t, func(cfg *millrace.Config) { cfg.Database.MaxConnections, cfg.Inbox.Timeout = 4, time.Hour })
	entered, release := make(chan struct{}, 100), make(chan struct{})
	defer sync.OnceFunc(func() { close(release) })()
	for i := range 6 {
		require.NoError(t, r.Handle(fmt.Sprint("slow", i), rig.Loans, func(context.Context, *millrace.Tx, millrace.Event) error {
			entered <- struct{}{}
			<-release
			return nil
		}))
	}
	r.Publish(rig.Event("a", "1"))
	r.Start()
	rig.Receive(t, entered)
	rig.Receive(t, entered)
	for range 50 {
		ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
		require.NoError(t, r.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
			return errors.Join(r.DB().PingContext(ctx), tx.Publish(ctx, rig.Event("b", "")))
		}))
		cancel()
	}
	require.Len(t, r.Drained(), 51)
	require.Empty(t, entered)
}

func TestAHandlersOwnStatementTimeoutIsItsOwnFailure(t *testing.T) {
	r := rig.OnPostgres(t, func(cfg *millrace.Config) { cfg.Inbox.Attempts = 2 })
	var calls atomic.Int32
	r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, _ millrace.Event) error {
		calls.Add(1)
		ctx, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		defer cancel()
		_, err := tx.ExecContext(ctx, "SELECT pg_sleep(60)")
		return err
	})
	r.Publish(rig.Event("a", "1"))
	r.Start()
	r.AwaitCount(1, "millrace_parked")
	require.EqualValues(t, 2, calls.Load())
}

func TestAHandlersTimeLimitEndsAStatementThatHasNoContext(t *testing.T) {
	r := rig.OnPostgres(t, func(cfg *millrace.Config) { cfg.Inbox.Attempts, cfg.Inbox.Timeout = 1, 500*time.Millisecond })
	r.HandleLoans(func(_ context.Context, tx *millrace.Tx, _ millrace.Event) error {
		_, err := tx.ExecContext(context.Background(), "SELECT pg_sleep(600)")
		return err
	})
	r.Publish(rig.Event("a", "1"))
	r.Start()
	r.AwaitCount(1, "millrace_parked")
}
