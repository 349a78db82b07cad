package admin_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/testkit/adminrig"
)

func TestAKeyAloneFindsWhatWasSentAppliedAndParked(t *testing.T) {
	adminrig.OnBoth(t, func(t *testing.T, r *adminrig.Service) {
		r.Publish(adminrig.Fine("1", "ann"), adminrig.Poison("2", "ann", "no rate"), adminrig.Fine("3", "ann"), adminrig.Fine("4", "bob"))
		r.Start()
		r.AwaitStuck(0, 2)
		found := adminrig.Read[admin.Found](t, r, "/api/search?q=ann")
		assert.True(t, found.Complete)
		assert.Len(t, found.Outbox.Rows, 3)
		require.Len(t, found.Applied.Rows, 1)
		assert.Equal(t, "1", found.Applied.Rows[0].ID)
		require.Len(t, found.Parked.Rows, 2)
		assert.Equal(t, []string{"queued", "blocked"}, []string{found.Parked.Rows[0].State, found.Parked.Rows[1].State})

		assert.False(t, adminrig.Read[admin.Found](t, r, "/api/search?q=ann&limit=2").Complete)
		nothing := adminrig.Read[admin.Found](t, r, "/api/search?q=ann%E9%00")
		assert.True(t, nothing.Complete)
		assert.Equal(t, []admin.OutboxEvent{}, nothing.Outbox.Rows)
	})
}
