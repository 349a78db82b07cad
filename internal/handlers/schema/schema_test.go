package schema_test

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/handlers/schema"
	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func TestReplicasThatStartTogetherApplyEachMigrationOnce(t *testing.T) {
	files := fstest.MapFS{
		"migrations/1.sql": {Data: []byte("CREATE TABLE marks (n INTEGER); INSERT INTO marks VALUES (1);")},
		"migrations/2.sql": {Data: []byte("UPDATE marks SET n = n + 1;")},
	}
	dbtest.Each(t, func(t *testing.T, url string) {
		cfg := millrace.DefaultConfig()
		cfg.Service, cfg.Database.URL = "loans", url
		replicas := make([]*millrace.Client, 6)
		for i := range replicas {
			client, err := millrace.Open(t.Context(), cfg)
			require.NoError(t, err)
			defer client.Close()
			replicas[i] = client
		}
		var group errgroup.Group
		for _, client := range replicas {
			group.Go(func() error { return schema.Migrate(t.Context(), client, "loans", files) })
		}
		require.NoError(t, group.Wait())

		var sum int
		require.NoError(t, replicas[0].DB().QueryRow("SELECT sum(n) FROM marks").Scan(&sum))
		require.Equal(t, 2, sum)
		require.ErrorContains(t, schema.Migrate(t.Context(), replicas[0], "cards", files), `belongs to "loans"`)
	})
}
