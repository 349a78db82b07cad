package main

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
)

// unknownIn returns why each unknown one of the seven services is so.
func unknownIn(s *system, token string) map[string]string {
	var services []admin.ServiceStatus
	require.Equal(s.t, http.StatusOK, s.request(s.t, http.MethodGet, "/console/api/services", "", http.Header{"Authorization": {"Bearer " + token}}, &services))
	require.Len(s.t, services, 7)
	unknown := map[string]string{}
	for _, service := range services {
		if service.Unknown {
			unknown[service.Service] = service.Error
		}
	}
	return unknown
}

func TestTheViewReadsTheServicesOfOtherProcessesUnderTheSameData(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	first := launch(t, nil, "--data", data, "--only", "calculator,identity,risk").ready()
	token := first.WaitLine(`http://millrace:(\w+)@`)[1]
	require.Len(t, unknownIn(first, token), 4)
	launch(t, nil, "--data", data, "--only", "approval,account,documents,payout").ready()
	require.Empty(t, unknownIn(first, token))
}

func TestTheViewShowsNothingOfAServiceThatAnotherTokenGuards(t *testing.T) {
	t.Parallel()
	const shared, other = "a-token-that-two-services-share", "a-token-that-only-risk-has"
	kafka := kafkatest.Fake(t, broker.Options{AutoCreateTopics: true})
	path := writeSettings(t, kafka.Addrs()[0], otherSettings()+minimalSettings)
	for name, token := range map[string]string{"calculator": shared, "approval": shared, "risk": other} {
		file := filepath.Join(filepath.Dir(path), name+".yaml")
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(file, append(text, "\nadmin: {token: "+token+"}\n"...), 0o600))
	}
	s := launch(t, nil, "--config", path, "--only", "calculator,risk,approval").ready()
	unknown := unknownIn(s, shared)
	require.Len(t, unknown, 5)
	require.Contains(t, unknown["risk"], "admin.token")
	require.Contains(t, unknown["payout"], "another process")
	require.NotContains(t, s.Output(), shared)
}
