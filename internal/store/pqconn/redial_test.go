package pqconn

import (
	"context"
	"database/sql/driver"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/netfault"
)

func TestADialThatHangsAfterARefusalHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, refused := newRedials(), errors.New("refused")
		refuse := func(context.Context) (driver.Conn, error) { return nil, refused }
		_, err := pool.connect(t.Context(), refuse)
		require.ErrorIs(t, err, refused)
		go func() {
			_, _ = pool.connect(t.Context(), func(ctx context.Context) (driver.Conn, error) {
				<-ctx.Done()
				return nil, ctx.Err()
			})
		}()
		synctest.Wait()

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err = pool.connect(ctx, refuse)
		require.ErrorIs(t, err, refused)
	})
}

func TestCallersShareTheirDialsToAServerThatRefuses(t *testing.T) {
	t.Parallel()
	proxy, url := behindProxy(t, dbtest.Postgres(t))
	gone, err := netfault.Start(proxy.Addr())
	require.NoError(t, err)
	gone.Close()
	proxy.Retarget(gone.Addr())
	connector := newServer(t, url).Connector(PoolOptions{})
	refused := func() {
		_, err := connector.Connect(t.Context())
		assert.Error(t, err)
	}
	refused()

	const callers = 100
	var calling sync.WaitGroup
	for range callers {
		calling.Go(refused)
	}
	calling.Wait()
	require.Less(t, proxy.Counts().Attempts, callers/2)
}
