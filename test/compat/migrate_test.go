package compat_test

import (
	"context"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestReplicasMigrateTogether(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		cfg := millrace.DefaultConfig()
		cfg.Service, cfg.Database.URL = "lending", url
		var replicas sync.WaitGroup
		for range 8 {
			replicas.Go(func() {
				client, err := millrace.Open(t.Context(), cfg)
				if !assert.NoError(t, err) {
					return
				}
				defer client.Close()
				assert.NoError(t, client.Migrate(t.Context()))
				assert.NoError(t, client.Command(t.Context(), func(ctx context.Context, tx *millrace.Tx) error {
					return tx.Publish(ctx, rig.Event("a", "1"))
				}))
			})
		}
		replicas.Wait()
	})
}

func TestASchemaOfAnotherBuildIsAClearError(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Exec("INSERT INTO millrace_migrations (version_id, is_applied) VALUES (999, true)")
		old := r.Replica()
		for _, err := range []error{old.Migrate(t.Context()), old.Run(t.Context()), old.TryPublish(rig.Event("a", "1"))} {
			require.ErrorContains(t, err, "version 999, newer than this build")
		}
		r.Exec("INSERT INTO millrace_compatibility VALUES (999, 1)")
		tolerated := r.Replica()
		require.NoError(t, tolerated.Migrate(t.Context()))
		tolerated.Publish(rig.Event("a", "1"))
		r.Exec("DELETE FROM millrace_migrations WHERE version_id > 1")
		for _, err := range []error{old.Run(t.Context()), old.TryPublish(rig.Event("a", "1"))} {
			require.ErrorContains(t, err, "run `millrace migrate`")
		}
	})
}
