package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/testkit/proctest"
)

// system is the real program, seen from outside.
type system struct {
	*proctest.Child
	t   *testing.T
	url string
}

func launch(t *testing.T, env []string, args ...string) *system {
	return &system{t: t, Child: proctest.Start(t, proctest.Command{
		Path: proctest.Build(t, "cmd/service"), Args: append(args, "--listen", "127.0.0.1:0"), Env: env,
	})}
}

func (s *system) ready() *system {
	s.url = s.WaitLine(`listening on (http://127\.0\.0\.1:[1-9]\d*)`)[1]
	return s
}

func (s *system) stop(signal syscall.Signal) {
	s.Signal(signal)
	require.Zero(s.t, s.Wait())
}

// request returns the status, and decodes the answer into target.
func (s *system) request(t require.TestingT, method, path, body string, header http.Header, target any) int {
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	require.NoError(t, err)
	maps.Copy(request.Header, header)
	answer, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer answer.Body.Close()
	require.NoError(t, json.NewDecoder(answer.Body).Decode(target))
	return answer.StatusCode
}

func (s *system) setFaults(body string) (now faults) {
	require.Equal(s.t, http.StatusOK, s.request(s.t, http.MethodPut, "/api/faults", body, nil, &now))
	return now
}

func (s *system) apply(propertyValue string) (id string) {
	return s.applyAs("Test Applicant", "3000000", propertyValue)
}

func (s *system) applyAs(applicant, amount, propertyValue string) (id string) {
	body := fmt.Sprintf(`{"applicant":%q,"amount":%q,"property_value":%q,"monthly_income":"90000","years":30}`, applicant, amount, propertyValue)
	var receipt struct{ ID string }
	header := http.Header{"X-Correlation-Id": {uuid.NewString()}}
	require.Equal(s.t, http.StatusCreated, s.request(s.t, http.MethodPost, "/api/applications", body, header, &receipt))
	return receipt.ID
}

type ending struct {
	Status   string
	Timeline []struct {
		Type, Service string
		Data          json.RawMessage
	}
}

// ending waits for a final status, and requires each service to have acted once, after its causes.
func (s *system) ending(id string) (end ending) {
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		s.request(t, http.MethodGet, "/api/applications/"+id, "", nil, &end)
		require.Contains(t, []string{"paid_out", "rejected"}, end.Status)
	}, 3*time.Minute, 50*time.Millisecond)
	var steps string
	for _, entry := range end.Timeline {
		steps += entry.Service + " "
	}
	want := "^calculator (identity risk|risk identity) approval "
	if end.Status == "paid_out" {
		want += "(account documents|documents account) payout "
	}
	require.Regexp(s.t, want+"$", steps)
	return end
}

func (s *system) verdict(id string) (verdict events.RiskAssessed) {
	for _, entry := range s.ending(id).Timeline {
		if entry.Type == "RiskAssessed" {
			require.NoError(s.t, json.Unmarshal(entry.Data, &verdict))
		}
	}
	return verdict
}
