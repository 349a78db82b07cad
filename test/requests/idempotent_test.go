package requests_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestARepeatedRequestGetsTheFirstAnswerAndHasNoSecondEffect(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		desks := []http.Handler{rig.Desk(r), rig.Desk(r.Replica())}
		var callers sync.WaitGroup
		var firsts atomic.Int32
		for i := range 40 {
			callers.Go(func() {
				answer := rig.Post(desks[i%2], "loan", rig.Correlated, "k")
				assert.Equal(t, "201 /loans/1 call 1", fmt.Sprint(answer.Code, " ", answer.Header().Get("Location"), " ", answer.Body))
				if answer.Header().Get("Idempotent-Replayed") == "" {
					firsts.Add(1)
				}
			})
		}
		callers.Wait()
		require.EqualValues(t, 1, firsts.Load())
		require.Equal(t, []string{"loan"}, r.Effects("a"))
		require.Contains(t, r.Column("SELECT headers FROM millrace_outbox")[0], `"k"`, "the correlation id goes along")

		other := rig.Post(desks[0], "another loan", rig.Correlated, "k")
		require.Equal(t, http.StatusUnprocessableEntity, other.Code)
		require.Contains(t, other.Body.String(), rig.Correlated)
		require.Equal(t, 1, r.Count("effects"))
	})
}

func TestKeysBelongToTheirCallerAndExpire(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		handler := rig.Desk(r, millrace.IdempotentFor(time.Hour))
		for range 2 {
			rig.Post(handler, "ann", rig.Keyed, "k", "User", "ann")
			rig.Post(handler, "bob", rig.Keyed, "k", "User", "bob")
			rig.Post(handler, "no key")
		}
		r.Exec("UPDATE millrace_requests SET expires_at = '2001-01-01T00:00:00.000Z'")
		rig.Post(handler, "later", rig.Keyed, "k", "User", "ann")
		require.Equal(t, []string{"ann", "bob", "no key", "no key", "later"}, r.Effects("a"))
		rig.Desk(r.Replica())
		r.AwaitCount(1, "millrace_requests")
	})
}

func TestARequestThatFailsOrDiesLeavesNothingAndFreesItsKey(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		var raised []string
		millrace.On(r.Client, func(_ context.Context, body string) error {
			raised = append(raised, fmt.Sprint(body, " sees ", r.Count("effects")))
			return nil
		})
		handler := rig.Desk(r, millrace.IdempotentMaxBytes(50))
		require.Equal(t, http.StatusBadRequest, rig.Post(handler, "bad SQL", rig.Keyed, "k").Code)
		require.Panics(t, func() { rig.Post(handler, "die before answering", rig.Keyed, "k") })
		require.Equal(t, http.StatusInternalServerError, rig.Post(handler, "shout", rig.Keyed, "k").Code)
		require.Equal(t, http.StatusRequestEntityTooLarge, rig.Post(handler, strings.Repeat("x", 51), rig.Keyed, "k").Code)
		for _, key := range [][]string{{rig.Keyed, ""}, {rig.Keyed, strings.Repeat("k", 256)}, {rig.Keyed, "\xff"}, {rig.Keyed, "a", rig.Keyed, "b"}} {
			require.Contains(t, rig.Post(handler, "loan", key...).Body.String(), `"field":"Idempotency-Key"`)
		}
		require.Zero(t, r.Count("effects")+r.Count("millrace_outbox")+r.Count("millrace_requests"))
		require.Equal(t, http.StatusCreated, rig.Post(handler, "loan", rig.Keyed, "k").Code)
		require.Equal(t, []string{"loan sees 1"}, raised)
	})
}

func TestAFailedCommandIsUndoneWhileItsRequestGoesOn(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		var raised []string
		millrace.On(r.Client, func(_ context.Context, value string) error {
			raised = append(raised, value)
			return nil
		})
		handler := r.Repeatable(func(*http.Request) string { return "" })(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			for value, outcome := range map[string]error{"paid": errors.New("no funds"), "declined": nil} {
				assert.ErrorIs(t, r.Command(req.Context(), func(ctx context.Context, tx *millrace.Tx) error {
					return errors.Join(rig.Apply(ctx, tx, rig.Event("a", value)), millrace.Raise(tx, value), outcome)
				}), outcome)
			}
			w.WriteHeader(http.StatusPaymentRequired)
		}))
		for range 2 {
			require.Equal(t, http.StatusPaymentRequired, rig.Post(handler, "", rig.Keyed, "k").Code)
		}
		require.Equal(t, []string{"declined"}, r.Effects("a"))
		require.Equal(t, []string{"declined"}, raised)
	})
}

func TestARequestStartsOverAfterADeadlock(t *testing.T) {
	r := rig.OnPostgres(t)
	require.Equal(t, "call 2", rig.Post(rig.Desk(r), "deadlock once", rig.Keyed, "k").Body.String())
	require.Equal(t, 1, r.Count("effects"))
}

func TestACommandNestedByTheRequestsContextIsAnError(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		rig.Post(r.Repeatable(func(*http.Request) string { return "" })(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
			assert.ErrorContains(t, r.Command(req.Context(), func(context.Context, *millrace.Tx) error {
				return r.Command(req.Context(), func(context.Context, *millrace.Tx) error { return nil })
			}), "still open")
		})), "", rig.Keyed, "k")
	})
}
