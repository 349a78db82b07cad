package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/millrace/millrace/internal/broker"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// spanLog is a collector that notes each span as "service: name".
type spanLog struct {
	collector.UnimplementedTraceServiceServer
	rig.LogBuffer
}

func (l *spanLog) Export(_ context.Context, request *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	for _, origin := range request.GetResourceSpans() {
		attributes := map[string]string{}
		for _, attribute := range origin.GetResource().GetAttributes() {
			attributes[attribute.GetKey()] = attribute.GetValue().GetStringValue()
		}
		for _, scope := range origin.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				fmt.Fprintf(l, "%s: %s", attributes["service.name"], span.GetName())
			}
		}
	}
	return &collector.ExportTraceServiceResponse{}, nil
}

func (l *spanLog) serve(t *testing.T, overGRPC bool) (url string) {
	if overGRPC {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		server := grpc.NewServer()
		collector.RegisterTraceServiceServer(server, l)
		go func() { _ = server.Serve(listener) }()
		t.Cleanup(server.Stop)
		return "http://" + listener.Addr().String()
	}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var request collector.ExportTraceServiceRequest
		body, _ := io.ReadAll(r.Body)
		assert.NoError(t, proto.Unmarshal(body, &request))
		_, _ = l.Export(r.Context(), &request)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func export(t *testing.T, assignments string) {
	t.Helper()
	for assignment := range strings.FieldsSeq(assignments) {
		name, value, _ := strings.Cut(assignment, "=")
		t.Setenv(name, value)
	}
}

func TestForwardExportsWhatTheOTELVariablesAskForBeforeItExits(t *testing.T) {
	kafka := kafkatest.Fake(t, broker.Options{AutoCreateTopics: true})
	for variables, want := range map[string]string{
		"OTEL_EXPORTER_OTLP_PROTOCOL=":                             "lending: send loans",
		"OTEL_EXPORTER_OTLP_PROTOCOL=grpc OTEL_SERVICE_NAME=relay": "relay: send loans",
		"OTEL_SDK_DISABLED=TRUE":                                   "",
		"OTEL_TRACES_EXPORTER=none":                                "",
	} {
		t.Run(variables, func(t *testing.T) {
			var spans spanLog
			// With an hour between batches, only the flush can deliver the span.
			export(t, variables+" OTEL_BSP_SCHEDULE_DELAY=3600000 OTEL_EXPORTER_OTLP_ENDPOINT="+spans.serve(t, strings.Contains(variables, "grpc")))
			s := newSite(t, dbtest.SQLite(t), fmt.Sprintf("kafka: {brokers: [%q]}", kafka.Addrs()[0]))
			s.must("migrate")
			s.publish("loans", "a", "a1")
			s.exec(`UPDATE millrace_outbox SET headers = '{"traceparent": "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"}'`)
			forwarder := inBackground(t, "forward", "--config", s.file)
			s.awaitIDs([]string{"a1"}, "outbox", "list", "--state", "sent")
			require.Zero(t, forwarder.stop())
			require.Equal(t, want, spans.String(), forwarder.output.String())
		})
	}
}

func TestNoExporterIsMadeUnlessAVariableAsksForOne(t *testing.T) {
	export(t, "OTEL_SERVICE_NAME=relay OTEL_TRACES_EXPORTER= OTEL_EXPORTER_OTLP_ENDPOINT= OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=")
	wanted, err := tracesWanted()
	require.NoError(t, err)
	require.False(t, wanted)
}

func TestForwardRefusesAnOTELVariableThatItCannotHonour(t *testing.T) {
	address := new(spanLog).serve(t, false)
	for _, variable := range []string{
		"OTEL_EXPORTER_OTLP_PROTOCOL=thrift", "OTEL_TRACES_EXPORTER=zipkin", "OTEL_RESOURCE_ATTRIBUTES=team",
		"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=" + strings.TrimPrefix(address, "http://"),
	} {
		name, _, _ := strings.Cut(variable, "=")
		t.Run(name, func(t *testing.T) {
			export(t, variable+" OTEL_EXPORTER_OTLP_ENDPOINT="+address)
			newSite(t, dbtest.SQLite(t), "forwarder: {debezium_slot: unused}").fails(exitUsage, name+": must be", "forward")
		})
	}
}
