package admin_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/testkit/adminrig"
	"github.com/millrace/millrace/internal/testkit/rig"
)

const longAgo = "'2020-01-01T00:00:00.000Z'"

type listed struct{ ID, Cursor string }

func ids(r *adminrig.Service, path string) (all []string) {
	for _, row := range adminrig.Read[[]listed](r.T, r, path) {
		all = append(all, row.ID)
	}
	return all
}

func post(r *adminrig.Service, path, body string) (int, string) {
	response := r.Serve(adminrig.Local(http.MethodPost, path, body))
	return response.Code, response.Body.String()
}

func confirming(g admin.ErrorGroup) string {
	return fmt.Sprintf(`{"group": %q, "count": %d, "digest": %q}`, g.Group, g.Count, g.Digest)
}

func failRun(r *adminrig.Service, id, uniqueKey, failure string) {
	r.Exec(`INSERT INTO millrace_runs (id, kind, unique_key, created_at, due_at, finished_at, outcome, last_error, headers, args)
		VALUES ($1, 'mail', $2, `+longAgo+`, `+longAgo+`, `+longAgo+`, 'failed', $3, '{}', '"<b>"')`, id, uniqueKey, failure)
}

func TestPagesReachEveryRowOnceInTheListsOrder(t *testing.T) {
	adminrig.OnBoth(t, func(t *testing.T, r *adminrig.Service) {
		for i := range 12 {
			r.Publish(adminrig.Fine(fmt.Sprint(i), fmt.Sprint("key", i%2)))
			failRun(r, fmt.Sprint(i), fmt.Sprint(i), "no")
		}
		r.Exec("UPDATE millrace_outbox SET sent_at = " + longAgo + " WHERE seq <= 4")
		r.Exec("UPDATE millrace_outbox SET attempts = 1, replayed_at = " + longAgo + " WHERE seq > 9")
		post(r, "/api/outbox/skip", `{"seqs": [5, 6, 7]}`)
		for path, count := range map[string]int{
			"outbox?state=pending": 5, "outbox?state=blocked": 3, "outbox?state=sent": 4, "outbox?state=skipped": 3, "outbox?state=all": 12,
			"outbox?state=all&topic=loans&key=key0": 6, "runs?state=failed": 12,
		} {
			var paged []string
			for after := ""; len(paged) <= count; {
				page := adminrig.Read[[]listed](t, r, "/api/"+path+"&limit=1&after="+after)
				if len(page) == 0 {
					break
				}
				paged, after = append(paged, page[0].ID), page[0].Cursor
			}
			assert.Len(t, paged, count, path)
			assert.Equal(t, ids(r, "/api/"+path), paged, path)
		}
	})
}

func TestAGroupIsSkippedOnlyAsItWasShown(t *testing.T) {
	adminrig.OnBoth(t, func(t *testing.T, r *adminrig.Service) {
		r.Publish(adminrig.Poison("1", "a", "no rate for loan-17"), adminrig.Poison("2", "b", "no rate for loan-204"),
			adminrig.Poison("3", "c", "closed"), adminrig.Poison("4", "a", "no rate for loan-17"))
		r.Start()
		r.AwaitStuck(0, 4)
		groups := adminrig.Read[[]admin.ErrorGroup](t, r, "/api/inbox/errors")
		require.Len(t, groups, 2)
		shown := groups[0]
		assert.Contains(t, shown.Error, "no rate for #")
		members := adminrig.Read[[]listed](t, r, "/api/inbox?group="+shown.Group)
		require.Len(t, members, 2)
		assert.Equal(t, []string{members[1].ID}, ids(r, "/api/inbox?group="+shown.Group+"&after="+members[0].Cursor))
		assert.Equal(t, []string{"3"}, ids(r, "/api/inbox?error=closed"))

		r.Change("/api/inbox/skip", `{"ids": ["1"]}`)
		r.Eventually(func(t *assert.CollectT) {
			groups = adminrig.Read[[]admin.ErrorGroup](t, r, "/api/inbox/errors")
			assert.Equal(t, shown.Count, groups[0].Count, "the next event of a has taken its place")
		})
		code, _ := post(r, "/api/inbox/skip", confirming(shown))
		assert.Equal(t, http.StatusConflict, code)
		assert.Len(t, ids(r, "/api/inbox"), 3)

		_, body := post(r, "/api/inbox/skip", confirming(groups[0]))
		assert.JSONEq(t, `{"count": 2}`, body)
		assert.Equal(t, []string{"3"}, ids(r, "/api/inbox"))
	})
}

func TestRetryingFailedRunsSaysWhySomeStayFailed(t *testing.T) {
	adminrig.OnBoth(t, func(t *testing.T, r *adminrig.Service) {
		failRun(r, "older", "twin", "refused 1")
		failRun(r, "newer", "twin", "refused 2")
		failRun(r, "other", "alone", "bounced")
		groups := adminrig.Read[[]admin.ErrorGroup](t, r, "/api/runs/errors")
		require.Len(t, groups, 2)
		_, body := post(r, "/api/runs/retry", confirming(groups[0]))
		assert.Contains(t, body, `"count":1,"left":1,"reason":"1 run stays failed, because only one run with the same kind and unique key`)
		r.Change("/api/runs/cancel", confirming(groups[1]))
		_, body = post(r, "/api/runs/retry", `{"all": true}`)
		assert.Contains(t, body, `"count":0,"left":1,"reason"`)
		assert.Equal(t, []string{"older"}, ids(r, "/api/runs?state=failed"))
		assert.Equal(t, []string{"other"}, ids(r, "/api/runs?key=alone"))
	})
}

func TestAKeyThatIsNotTextCanBePassedBack(t *testing.T) {
	adminrig.OnBoth(t, func(t *testing.T, r *adminrig.Service) {
		r.Publish(adminrig.Poison("1", "a", "no"), adminrig.Poison("2", "b", "no"))
		r.Start()
		r.AwaitStuck(0, 2)
		r.Exec("UPDATE millrace_parked SET aggregate_key = $1 WHERE event_id = '1'", []byte{0xff, 0})
		key := adminrig.Read[map[string]any](t, r, "/api/inbox/show?id=1")["key_base64"]
		filter := "?state=all&topic=loans&key_base64=" + url.QueryEscape(fmt.Sprint(key))
		assert.Equal(t, []string{"1"}, ids(r, "/api/inbox"+filter))
		assert.Empty(t, ids(r, "/api/outbox"+filter))
		assert.Equal(t, "no", r.Get("/api/inbox/payload?id=1").Body.String())
	})
}

func TestADownloadIsExactAndNeverRendered(t *testing.T) {
	adminrig.OnBoth(t, func(t *testing.T, r *adminrig.Service) {
		const page = "<html><script></script>\xff"
		r.Publish(adminrig.Poison("page", "a", page), millrace.Event{ID: "gone", Topic: rig.Loans, Type: "Deleted"})
		failRun(r, "run", "key", "no")
		for path, want := range map[string]string{"/api/outbox/payload?id=page": page, "/api/runs/args?id=run": `"<b>"`} {
			response := r.Get(path)
			assert.Equal(t, want, response.Body.String())
			assert.Equal(t, "application/octet-stream", response.Header().Get("Content-Type"))
			assert.Contains(t, response.Header().Get("Content-Disposition"), "attachment")
			assert.Equal(t, "nosniff", response.Header().Get("X-Content-Type-Options"))
		}
		assert.Equal(t, http.StatusNotFound, r.Get("/api/outbox/payload?id=gone").Code)
		assert.Equal(t, http.StatusNotFound, r.Get("/api/runs/checkpoint?id=run").Code)
	})
}

func TestStatusCountsNoSkipAsASendAndMarksWhatIsLate(t *testing.T) {
	adminrig.OnBoth(t, func(t *testing.T, r *adminrig.Service) {
		r.Publish(adminrig.Fine("1", "a"))
		r.Change("/api/outbox/skip", `{"ids": ["1"]}`)
		failRun(r, "run", "key", "no")
		r.Exec("UPDATE millrace_runs SET outcome = NULL, finished_at = NULL")
		r.Exec("INSERT INTO millrace_schedules (name, spec, next_at) VALUES ('a', '@daily', " + longAgo + "), ('b', '@daily', '2999-01-01T00:00:00.000Z')")
		status := adminrig.Read[admin.Status](t, r, "/api/status")
		assert.Zero(t, status.Outbox.SentPerSecond)
		assert.Equal(t, []bool{true, true, false}, []bool{status.Runs.Late, status.Schedules[0].Late, status.Schedules[1].Late})
	})
}

func TestStatusTellsOfAKafkaOutageWhileEveryEventIsBackingOff(t *testing.T) {
	adminrig.OnBoth(t, func(t *testing.T, r *adminrig.Service) {
		awaitUnreachable := func(want bool) {
			r.Eventually(func(t *assert.CollectT) {
				assert.Equal(t, want, adminrig.Read[admin.Status](t, r, "/api/status").Outbox.BrokerUnreachable)
			})
		}
		r.Publish(adminrig.Oversized("big", "a"))
		r.Start()
		r.AwaitStuck(1, 0)
		r.Kafka.Stop()
		awaitUnreachable(true)
		require.NoError(t, r.Kafka.Resume())
		awaitUnreachable(false)
	})
}
