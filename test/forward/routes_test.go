package forward_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/kafkatest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// sendSingly makes each event a run of its own, as none has another behind it.
func sendSingly(r *rig.Rig, events ...millrace.Event) {
	for _, e := range events {
		r.Publish(e)
		r.AwaitCount(0, rig.PendingRows)
	}
}

// onProduce shows each produce request's size to see, whose error breaks the connection.
func onProduce(r *rig.Rig, see func(bytes int) error) {
	cluster := r.Kafka.Cluster()
	cluster.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		assert.EqualValues(r.T, -1, request.(*kmsg.ProduceRequest).Acks, "a send waits for every in-sync replica")
		err := see(len(kmsg.NewRequestFormatter(kmsg.FormatterClientID("millrace")).AppendRequest(nil, request, 0)))
		return nil, err, err != nil
	})
}

func TestARecordIsTheSameAloneAndInARun(t *testing.T) {
	t.Parallel()
	for i, codec := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
		partitioner := []string{"murmur2", "sarama"}[i%2]
		t.Run(codec+" "+partitioner, func(t *testing.T) {
			r := rig.OnPostgres(t, func(cfg *millrace.Config) { cfg.Kafka.Compression, cfg.Kafka.Partitioner = codec, partitioner })
			began, keys := time.Now().Truncate(time.Millisecond), []string{"21", "foobar", "abc", "kéy", "loan-7"}
			var events []millrace.Event
			for _, key := range keys {
				for _, payload := range [][]byte{{0, 0xff}, {}, nil} {
					events = append(events, millrace.Event{Topic: rig.Loans, Key: key, Type: "T", Payload: payload, Headers: map[string]string{"näme": "välue", "empty": ""}})
				}
			}
			r.Start()
			sendSingly(r, events...)
			r.Publish(events...)

			byKey := map[string][]kafkatest.Record{}
			for _, record := range r.Drained() {
				require.WithinRange(t, record.Timestamp, began, time.Now())
				require.Len(t, record.RawHeaders, len(record.Headers))
				for _, own := range []string{"_watermill_message_uuid", "ce_id", "ce_time", "ce_millraceposition", "millrace_order"} {
					require.NotEmpty(t, record.Headers[own])
					delete(record.Headers, own)
				}
				record.Offset, record.Timestamp, record.RawHeaders = 0, time.Time{}, nil
				byKey[string(record.Key)] = append(byKey[string(record.Key)], record)
			}
			batches := kafkatest.Batches(t, r.Kafka.Addrs(), rig.Loans)
			for _, key := range keys {
				records := byKey[key]
				require.Equal(t, records[:3], records[3:])
				require.Equal(t, [][]byte{{0, 0xff}, {}, nil}, [][]byte{records[3].Value, records[4].Value, records[5].Value})
				require.Equal(t, 3, longestRun(batches, key))
			}
			for _, batch := range batches {
				require.Equal(t, codec, batch.Codec.String())
			}
		})
	}
}

func TestAnEventIsTracedAndCountedTheSameAloneAndInARun(t *testing.T) {
	recorder := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))
	r := rig.OnPostgres(t).Replica(millrace.WithTracerProvider(provider))
	ctx, request := provider.Tracer("test").Start(t.Context(), "request")
	defer request.End()
	events := append(rig.Named("alone", "a1"), rig.Named("run", "r1", "r2", "r3")...)
	require.NoError(t, r.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error { return tx.Publish(ctx, events...) }))
	r.Start()
	records := r.Drained()
	require.Equal(t, 3, longestRun(kafkatest.Batches(t, r.Kafka.Addrs(), rig.Loans), "run"))

	sends := slices.DeleteFunc(recorder.Ended(), func(s sdktrace.ReadOnlySpan) bool { return s.Name() != "send loans" })
	require.Len(t, sends, len(events))
	for _, record := range records {
		at := slices.IndexFunc(sends, func(s sdktrace.ReadOnlySpan) bool {
			return strings.Contains(record.Headers["traceparent"], s.SpanContext().SpanID().String())
		})
		require.NotEqual(t, -1, at, "the record names its own span")
		span := sends[at]
		require.Equal(t, request.SpanContext().TraceID(), span.SpanContext().TraceID())
		require.Equal(t, sends[0].Parent().SpanID(), span.Parent().SpanID())
		require.Equal(t, trace.SpanKindProducer, span.SpanKind())
		require.Zero(t, span.Status())
		require.Contains(t, span.Attributes(), attribute.String("messaging.message.id", string(record.Value)))
	}
	metrics := r.AdminPage("/metrics")
	require.Regexp(t, `millrace_outbox_sent_total\{.*topic="loans".*\} 4\n`, metrics)
	require.Regexp(t, `millrace_outbox_delay_seconds_count\S* 4\n`, metrics)
}

func TestNoRequestIsLargerThanMaxRequestBytes(t *testing.T) {
	t.Parallel()
	const limit = 50_000
	for name, length := range map[string]int{"single events": 1, "runs": 20} {
		t.Run(name, func(t *testing.T) {
			r := rig.OnPostgres(t, func(cfg *millrace.Config) { cfg.Kafka.MaxMessageBytes, cfg.Kafka.MaxRequestBytes = 40_000, limit })
			var dropped atomic.Int64
			onProduce(r, func(bytes int) error {
				if bytes <= limit {
					return nil
				}
				dropped.Add(1)
				return errors.New("the request is too large")
			})
			var events []millrace.Event
			for i := range 1000 {
				events = append(events, rig.Event(fmt.Sprint(i/length), strings.Repeat("x", 3000)))
			}
			r.Publish(events...)
			r.Start()
			require.Len(t, r.Drained(), len(events))
			require.Zero(t, dropped.Load())
			require.Zero(t, r.Count("millrace_outbox WHERE attempts > 0"))
			require.Equal(t, length > 1, longestRun(kafkatest.Batches(t, r.Kafka.Addrs(), rig.Loans), "0") > 1)
		})
	}
}

func TestARunMovesOnThoughItsRefusalIsSlow(t *testing.T) {
	r := rig.OnPostgres(t)
	const limit = 10_000
	require.NoError(t, r.Kafka.CreateTopic("tight", 1, map[string]string{"max.message.bytes": fmt.Sprint(limit)}))
	var refusals atomic.Int64
	onProduce(r, func(bytes int) error {
		if bytes > limit {
			refusals.Add(1)
			time.Sleep(1100 * time.Millisecond) // a narrow link, which uses up the time that a claim may send for
		}
		return nil
	})
	e := millrace.Event{Topic: "tight", Key: "a", Type: "T", Payload: make([]byte, limit*2/3)}
	r.Publish(e, e, e)
	r.Start()
	r.Await("the end, or endless refusals", func() bool { return r.Count(rig.PendingRows) == 0 || refusals.Load() > 4 })
	require.Zero(t, r.Count(rig.PendingRows+" OR attempts > 0"))
	require.Positive(t, refusals.Load())
}

func TestAnOldAggregateIsServedWhileABacklogOfNewOnesStaysLevel(t *testing.T) {
	r := rig.OnPostgres(t)
	const backlog, most = 4000, 60_000
	r.Start()
	sendSingly(r, rig.Event("old", "1"))
	r.Exec(fmt.Sprintf(`CREATE FUNCTION refill() RETURNS trigger LANGUAGE plpgsql AS
		$$ BEGIN INSERT INTO millrace_outbox (topic, type) VALUES ('loans', 'Keyless'); RETURN NULL; END $$;
		CREATE TRIGGER refill AFTER UPDATE OF sent_at ON millrace_outbox FOR EACH ROW
		WHEN (NEW.type = 'Keyless' AND NEW.seq < %d) EXECUTE FUNCTION refill()`, most))
	r.Exec("INSERT INTO millrace_outbox (topic, type) SELECT 'loans', 'Keyless' FROM generate_series(1, $1)", backlog)
	r.AwaitAtLeast(1000, "millrace_outbox WHERE sent_at IS NOT NULL")
	r.Publish(rig.Named("old", "late")...)
	r.AwaitCount(1, "millrace_outbox WHERE id = 'late' AND sent_at IS NOT NULL")
	passed := r.Count("millrace_outbox e, millrace_outbox late WHERE late.id = 'late' AND e.seq > late.seq AND e.sent_at < late.sent_at")
	require.Less(t, passed, 2*backlog)
}

func TestAFailuresClassIsStoredBesideItsText(t *testing.T) {
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		require.NoError(t, r.Kafka.CreateTopic("tight", 1, map[string]string{"max.message.bytes": "1000"}))
		r.Publish(millrace.Event{Topic: "missing", Type: "T"}, millrace.Event{Topic: "tight", Type: "T", Payload: make([]byte, 2000)})
		r.Start()
		r.AwaitCount(2, "millrace_outbox WHERE attempts > 0")
		failures := r.Column("SELECT error_class || '|' || last_error FROM millrace_outbox ORDER BY topic")
		require.Regexp(t, `^topic\|the topic is unusable: `, failures[0])
		require.Regexp(t, `^refused\|refused even when sent alone: `, failures[1])
	})
}
