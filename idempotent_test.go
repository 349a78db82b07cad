package millrace_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

// desk is an HTTP handler that records its body, and then does as the body says.
func desk(r *rig, opts ...millrace.IdempotentOption) http.Handler {
	var calls atomic.Int64
	guard := r.Idempotent(func(req *http.Request) string { return req.Header.Get("User") }, opts...)
	return guard(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		raw, _ := io.ReadAll(req.Body)
		body, call := string(raw), calls.Add(1)
		err := r.Command(req.Context(), func(ctx context.Context, tx *millrace.Tx) error {
			err := errors.Join(apply(ctx, tx, event("a", body)), tx.Publish(ctx, event("a", body)), millrace.Raise(tx, body))
			switch {
			case body == "bad SQL":
				_, err = tx.ExecContext(ctx, "SELECT no_such_column")
			case body == "deadlock once" && call == 1:
				_, err = tx.ExecContext(ctx, "DO $$ BEGIN RAISE deadlock_detected; END $$")
			}
			return err
		})
		if err != nil {
			http.Error(w, "refused", http.StatusBadRequest)
			return
		} else if body == "die before answering" {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Location", "/loans/1")
		w.WriteHeader(http.StatusCreated)
		fmt.Fprint(w, "call ", call, strings.Repeat("!", strings.Count(body, "shout")*100))
	}))
}

func post(handler http.Handler, body string, headers ...string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(http.MethodPost, "/loans", strings.NewReader(body)), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	handler.ServeHTTP(answer, request)
	return answer
}

const keyed, correlated = "Idempotency-Key", "X-Correlation-Id"

func TestARepeatedRequestGetsTheFirstAnswerAndHasNoSecondEffect(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		desks := []http.Handler{desk(r), desk(r.replica())}
		var callers sync.WaitGroup
		var firsts atomic.Int32
		for i := range 40 {
			callers.Go(func() {
				answer := post(desks[i%2], "loan", correlated, "k")
				assert.Equal(t, "201 /loans/1 call 1", fmt.Sprint(answer.Code, " ", answer.Header().Get("Location"), " ", answer.Body))
				if answer.Header().Get("Idempotent-Replayed") == "" {
					firsts.Add(1)
				}
			})
		}
		callers.Wait()
		require.EqualValues(t, 1, firsts.Load())
		require.Equal(t, []string{"loan"}, r.effects("a"))
		require.Contains(t, r.column("SELECT headers FROM millrace_outbox")[0], `"k"`, "the correlation id goes along")

		other := post(desks[0], "another loan", correlated, "k")
		require.Equal(t, http.StatusUnprocessableEntity, other.Code)
		require.Contains(t, other.Body.String(), correlated)
		require.Equal(t, 1, r.count("effects"))
	})
}

func TestKeysBelongToTheirCallerAndExpire(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		handler := desk(r, millrace.IdempotentFor(time.Hour))
		for range 2 {
			post(handler, "ann", keyed, "k", "User", "ann")
			post(handler, "bob", keyed, "k", "User", "bob")
			post(handler, "no key")
		}
		r.exec("UPDATE millrace_requests SET expires_at = '2001-01-01T00:00:00.000Z'")
		post(handler, "later", keyed, "k", "User", "ann")
		require.Equal(t, []string{"ann", "bob", "no key", "no key", "later"}, r.effects("a"))
		desk(r.replica())
		r.awaitCount(1, "millrace_requests")
	})
}

func TestARequestThatFailsOrDiesLeavesNothingAndFreesItsKey(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		var raised []string
		millrace.On(r.Client, func(_ context.Context, body string) error {
			raised = append(raised, fmt.Sprint(body, " sees ", r.count("effects")))
			return nil
		})
		handler := desk(r, millrace.IdempotentMaxBytes(50))
		require.Equal(t, http.StatusBadRequest, post(handler, "bad SQL", keyed, "k").Code)
		require.Panics(t, func() { post(handler, "die before answering", keyed, "k") })
		require.Equal(t, http.StatusInternalServerError, post(handler, "shout", keyed, "k").Code)
		require.Equal(t, http.StatusRequestEntityTooLarge, post(handler, strings.Repeat("x", 51), keyed, "k").Code)
		for _, key := range [][]string{{keyed, ""}, {keyed, strings.Repeat("k", 256)}, {keyed, "\xff"}, {keyed, "a", keyed, "b"}} {
			require.Contains(t, post(handler, "loan", key...).Body.String(), `"field":"Idempotency-Key"`)
		}
		require.Zero(t, r.count("effects")+r.count("millrace_outbox")+r.count("millrace_requests"))
		require.Equal(t, http.StatusCreated, post(handler, "loan", keyed, "k").Code)
		require.Equal(t, []string{"loan sees 1"}, raised)
	})
}

func TestAFailedCommandIsUndoneWhileItsRequestGoesOn(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		var raised []string
		millrace.On(r.Client, func(_ context.Context, value string) error {
			raised = append(raised, value)
			return nil
		})
		handler := r.Idempotent(func(*http.Request) string { return "" })(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			for value, outcome := range map[string]error{"paid": errors.New("no funds"), "declined": nil} {
				assert.ErrorIs(t, r.Command(req.Context(), func(ctx context.Context, tx *millrace.Tx) error {
					return errors.Join(apply(ctx, tx, event("a", value)), millrace.Raise(tx, value), outcome)
				}), outcome)
			}
			w.WriteHeader(http.StatusPaymentRequired)
		}))
		for range 2 {
			require.Equal(t, http.StatusPaymentRequired, post(handler, "", keyed, "k").Code)
		}
		require.Equal(t, []string{"declined"}, r.effects("a"))
		require.Equal(t, []string{"declined"}, raised)
	})
}

func TestARequestStartsOverAfterADeadlock(t *testing.T) {
	r := onPostgres(t)
	require.Equal(t, "call 2", post(desk(r), "deadlock once", keyed, "k").Body.String())
	require.Equal(t, 1, r.count("effects"))
}

func TestACommandNestedByTheRequestsContextIsAnError(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		post(r.Idempotent(func(*http.Request) string { return "" })(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
			assert.ErrorContains(t, r.Command(req.Context(), func(context.Context, *millrace.Tx) error {
				return r.Command(req.Context(), func(context.Context, *millrace.Tx) error { return nil })
			}), "still open")
		})), "", keyed, "k")
	})
}
