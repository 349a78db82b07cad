package admin_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/testkit/adminrig"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestTheAPIMendsTheOutbox(t *testing.T) {
	adminrig.OnBoth(t, func(t *testing.T, r *adminrig.Service) {
		r.Publish(adminrig.Oversized("big", "a"), adminrig.Fine("next", "a"), adminrig.Homeless("lost", "b"))
		r.Start()
		r.AwaitStuck(2, 0)
		blocked := adminrig.Read[[]admin.OutboxEvent](t, r, "/api/outbox?state=blocked&topic=loans")
		require.Len(t, blocked, 1)
		assert.Contains(t, blocked[0].LastError, "large")
		assert.Len(t, adminrig.Read[[]admin.OutboxEvent](t, r, "/api/outbox?limit=2"), 2)

		r.Change("/api/outbox/skip", `{"ids": ["big"]}`)
		r.AwaitEffects("next")
		r.CreateAudit()
		r.Change("/api/outbox/retry", `{"all": true, "topic": "audit"}`)
		r.Eventually(func(t *assert.CollectT) { assert.Empty(t, adminrig.Read[[]admin.OutboxEvent](t, r, "/api/outbox")) })

		history := adminrig.Read[[]admin.OutboxEvent](t, r, "/api/outbox?state=all&topic=loans&key=a")
		require.Len(t, history, 2)
		assert.Equal(t, []string{"sent", "skipped"}, []string{history[0].State, history[1].State})
		assert.Zero(t, history[1].SentAt)
		assert.Contains(t, r.Logs.String(), `msg="an operator acted" service=lending action=/api/outbox/skip count=1`)
	})
}

func TestTheAPIMendsTheInbox(t *testing.T) {
	adminrig.OnBoth(t, func(t *testing.T, r *adminrig.Service) {
		r.Publish(adminrig.Poison("1", "a", "no rate"), adminrig.Poison("2", "a", "no rate"), adminrig.Fine("3", "a"))
		r.Start()
		r.AwaitStuck(0, 3)
		assert.Len(t, adminrig.Read[[]admin.InboxEvent](t, r, "/api/inbox?state=blocked&consumer=ledger"), 1)
		assert.Equal(t, admin.InboxStatus{Parked: 3, Blocked: 1, Queued: 2, Alarm: true}, adminrig.Read[admin.Status](t, r, "/api/status").Inbox)
		assert.Empty(t, adminrig.Read[[]admin.InboxEvent](t, r, "/api/inbox?consumer=another"))
		assert.Contains(t, r.Get("/api/inbox/errors?consumer=another").Body.String(), "the known ones are ledger")
		assert.Equal(t, "no rate", *adminrig.Read[admin.InboxEvent](t, r, "/api/inbox/show?id=1").Payload)

		r.Change("/api/inbox/skip", `{"ids": ["1"]}`)
		r.Eventually(func(t *assert.CollectT) {
			assert.Contains(t, adminrig.Read[admin.InboxEvent](t, r, "/api/inbox/show?id=2").LastError, "no rate")
		})
		r.Mended.Store(true)
		r.Change("/api/inbox/retry", `{"ids": ["2"]}`)
		r.AwaitEffects("2", "3")
	})
}

func TestTheAPITellsTombstonesEmptyAndBinaryPayloadsApart(t *testing.T) {
	adminrig.OnBoth(t, func(t *testing.T, r *adminrig.Service) {
		for id, c := range map[string]struct {
			payload []byte
			shown   string
		}{
			"tombstone": {nil, `"payload":null}`},
			"empty":     {[]byte{}, `"payload":""}`},
			"binary":    {[]byte{0xff, 0}, `"payload":null,"payload_base64":"/wA="}`},
		} {
			r.Publish(millrace.Event{ID: id, Topic: rig.Loans, Type: "Changed", Payload: c.payload})
			assert.Contains(t, r.Get("/api/outbox/show?id="+id).Body.String(), c.shown)
		}
	})
}

func TestABadCallNamesItsCauseAndChangesNothing(t *testing.T) {
	adminrig.OnBoth(t, func(t *testing.T, r *adminrig.Service) {
		r.Publish(adminrig.Fine("1", "a"))
		for _, c := range []struct {
			call, body string
			status     int
			cause      string
		}{
			{"GET /api/outbox?state=lost", "", 400, "state must be one of"},
			{"GET /api/outbox?limit=many", "", 400, "whole number"},
			{"GET /api/inbox?limit=10001", "", 400, "from 1 to 10000"},
			{"GET /api/outbox?key=%00", "", 400, "is not text"},
			{"GET /api/runs?kind=%ff", "", 400, "is not text"},
			{"GET /api/outbox/errors?topic=lones", "", 404, "the known ones are loans"},
			{"GET /api/outbox?after=sent.1", "", 400, "must be the cursor"},
			{"GET /api/inbox?key_base64=!", "", 400, "base64"},
			{"GET /api/runs?group=a&state=waiting", "", 400, "members are failed"},
			{"GET /api/outbox/payload?seq=one", "", 400, "whole number"},
			{"POST /api/outbox/retry", `{"all": true, "key": "a"}`, 400, "go with a group"},
			{"POST /api/outbox/skip", `{"group": "a"}`, 400, "needs the count"},
			{"POST /api/outbox/skip", `{"group": "a", "count": 1, "ids": ["1"]}`, 400, "only one of"},
			{"POST /api/outbox/skip", `{"group": "a", "count": 1}`, 409, "now 0, not 1"},
			{"GET /api/outbox/show", "", 400, "id is empty"},
			{"GET /api/inbox/show?id=1", "", 404, "no parked event"},
			{"GET /api/outbox/skip?id=1", "", 404, "not found"},
			{"POST /api/outbox/skip", `{"ids": ["1", "2"]}`, 404, "no event with the id"},
			{"POST /api/outbox/skip", `{"all": true}`, 400, "give ids"},
			{"POST /api/outbox/skip", `{"id": "1"}`, 400, "unknown field"},
			{"POST /api/outbox/skip", `{"ids": ["1"]`, 400, "the body"},
			{"POST /api/outbox/skip", `{"ids": ["` + strings.Repeat("1", 1<<20) + `"]}`, 400, "too large"},
			{"POST /api/runs/cancel", `{"ids": ["1"]}`, 404, "no run has the id"},
		} {
			method, path, _ := strings.Cut(c.call, " ")
			response := r.Serve(adminrig.Local(method, path, c.body))
			assert.Equal(t, c.status, response.Code, c.call)
			assert.Contains(t, response.Body.String(), c.cause, c.call)
		}
		assert.Equal(t, "pending", adminrig.Read[admin.OutboxEvent](t, r, "/api/outbox/show?id=1").State)
		assert.Equal(t, http.StatusOK, r.Get("/readyz").Code)
	})
}

func TestSkippingAParkedRowLeavesAnotherWithItsID(t *testing.T) {
	adminrig.OnBoth(t, func(t *testing.T, r *adminrig.Service) {
		r.Publish(adminrig.Poison("1", "a", "first"), adminrig.Poison("2", "b", "second"))
		r.Start()
		r.AwaitStuck(0, 2)
		r.Exec("UPDATE millrace_parked SET event_id = 'same'") // as two sources' events can have
		refused := r.Serve(adminrig.Local(http.MethodPost, "/api/inbox/skip", `{"ids": ["same"]}`))
		assert.Equal(t, http.StatusBadRequest, refused.Code)
		assert.Contains(t, refused.Body.String(), "names 2 events")

		shown := adminrig.Read[[]admin.InboxEvent](t, r, "/api/inbox?key=b")[0]
		assert.Equal(t, "second", *adminrig.Read[admin.InboxEvent](t, r, fmt.Sprint("/api/inbox/show?id=same&seq=", shown.Seq)).Payload)
		r.Change("/api/inbox/skip", fmt.Sprintf(`{"ids": ["same"], "seqs": [%d]}`, shown.Seq))
		left := adminrig.Read[[]admin.InboxEvent](t, r, "/api/inbox")
		require.Len(t, left, 1)
		assert.Equal(t, "a", left[0].Key)
	})
}
