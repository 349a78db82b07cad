package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/handlers/events"
	"github.com/millrace/millrace/internal/proctest"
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

// apply asks for 3,000,000 over 30 years.
func (s *system) apply(propertyValue string) (id string) {
	body := fmt.Sprintf(`{"applicant":"Test Applicant","amount":"3000000","property_value":%q,"monthly_income":"90000","years":30}`, propertyValue)
	answer, err := http.Post(s.url+"/api/applications", "application/json", strings.NewReader(body))
	require.NoError(s.t, err)
	defer answer.Body.Close()
	require.Equal(s.t, http.StatusCreated, answer.StatusCode)
	var receipt struct{ ID string }
	require.NoError(s.t, json.NewDecoder(answer.Body).Decode(&receipt))
	return receipt.ID
}

// verdict waits until the application is assessed, and requires that to have happened once.
func (s *system) verdict(id string) events.RiskAssessed {
	var application struct {
		ID, Status string
		Timeline   []struct {
			Type string
			Data events.RiskAssessed
		}
	}
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		answer, err := http.Get(s.url + "/api/applications/" + id)
		require.NoError(t, err)
		defer answer.Body.Close()
		require.NoError(t, json.NewDecoder(answer.Body).Decode(&application))
		require.Equal(t, "assessed", application.Status)
	}, 90*time.Second, 20*time.Millisecond)
	require.Equal(s.t, id, application.ID)
	var types []string
	for _, entry := range application.Timeline {
		types = append(types, entry.Type)
	}
	require.Equal(s.t, []string{"ApplicationSubmitted", "RiskAssessed"}, types)
	return application.Timeline[1].Data
}
