package pqconn

import (
	"context"
	"database/sql/driver"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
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
