package inbox_test

import (
	"context"
	"strings"
	"testing"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

var springHeaders = millrace.HandlerHeaders("id", "__TypeId__")

// foreign is a record of the aggregate "a" with only these headers, each a name and then a value.
func (l *lane) foreign(headers ...string) *sarama.ProducerMessage {
	record := l.record("a")
	record.Headers = nil
	for i := 0; i < len(headers); i += 2 {
		record.Headers = append(record.Headers, sarama.RecordHeader{Key: []byte(headers[i]), Value: []byte(headers[i+1])})
	}
	return record
}

func applyIDAndType(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
	e.Payload = []byte(e.ID + " " + e.Type)
	return rig.Apply(ctx, tx, e)
}

func TestNamedHeadersGiveTheIdAndTypeOfRecordsThatHaveThem(t *testing.T) {
	inModes(t, []mode{oneAtATime, batchModes[2]}, func(t *testing.T, l *lane, m mode) {
		l.send(
			l.foreign("id", "1", "__TypeId__", "com.acme.Opened"),
			l.foreign("id", "1", "__TypeId__", "com.acme.Opened"),
			l.foreign("id", "2", "_watermill_message_uuid", "x", "__TypeId__", "com.acme.Paid", "ce_type", "Other"),
			l.foreign("id", "2", "_watermill_message_uuid", "y"),
			l.foreign("type", "Plain"),
			l.foreign("id", "", "__TypeId__", "", "", "nameless"),
			l.foreign("ce_source", "bank", "ce_id", "3", "ce_type", "Cloud"),
			l.foreign("ce_source", "bank", "ce_id", "3", "ce_type", "Cloud", "id", "3"),
			l.foreign("ce_source", "shop", "ce_id", "3", "ce_type", "Sold", "id", "3"),
		)
		l.consume(m, applyIDAndType, springHeaders)
		l.awaitEnd()
		require.Equal(t, []string{
			"1 com.acme.Opened", "2 com.acme.Paid", "partition:0/offset:4 Plain", "partition:0/offset:5 ", "3 Cloud", "3 Sold",
		}, l.Effects("a"))
	})
}

func TestAnEmptyHeaderNameLeavesThatDefault(t *testing.T) {
	inModes(t, []mode{oneAtATime}, func(t *testing.T, l *lane, m mode) {
		for _, opt := range []millrace.HandlerOption{millrace.HandlerHeaders("", "__TypeId__"), millrace.HandlerHeaders("id", "")} {
			l.send(l.foreign("id", "named", "_watermill_message_uuid", "usual", "__TypeId__", "Named", "ce_type", "Usual", "", "nameless"))
			stop := l.consume(m, applyIDAndType, opt)
			l.awaitEnd()
			stop()
		}
		require.Equal(t, []string{"usual Named", "named Usual"}, l.Effects("a"))
	})
}

func TestMillracesOwnRecordsKeepTheirIdentityAndTypeUnderNamedHeaders(t *testing.T) {
	inModes(t, []mode{oneAtATime}, func(t *testing.T, l *lane, m mode) {
		publish := func(id string) {
			copied := map[string]string{"id": "copied", "__TypeId__": "Copied"}
			l.Publish(millrace.Event{Topic: l.Topic, Key: "a", ID: id, Type: "Ours", Headers: copied})
		}
		publish("1")
		stop := l.consume(m, applyIDAndType)
		l.AwaitCount(1, "effects")
		stop()
		publish("1")
		publish("2")
		l.consume(m, applyIDAndType, springHeaders)
		l.AwaitCount(0, rig.PendingRows)
		l.awaitEnd()
		require.Equal(t, []string{"1 Ours", "2 Ours"}, l.Effects("a"))
	})
}

func TestParkedEventsHaveTheNamedTypeEvenIfTheyParkedBeforeItWasNamed(t *testing.T) {
	inModes(t, []mode{oneAtATime}, func(t *testing.T, l *lane, m mode) {
		l.send(l.foreign("id", "1", "__TypeId__", "Opened"))
		stop := l.consume(m, func(context.Context, *millrace.Tx, millrace.Event) error { return millrace.Permanent(rig.ErrBroken) })
		l.awaitEnd()
		stop()
		l.send(l.foreign("id", "2", "__TypeId__", "Paid"))
		l.consume(m, applyIDAndType, springHeaders)
		l.awaitEnd()
		listed, err := l.Operator().ListInbox(t.Context(), admin.Query{})
		require.NoError(t, err)
		require.Len(t, listed, 2)
		require.Equal(t, "2 Paid", listed[1].ID+" "+listed[1].Type)

		l.RetryParked()
		l.AwaitCount(0, rig.ParkedRows)
		require.Equal(t, []string{"partition:0/offset:0 Opened", "2 Paid"}, l.Effects("a"))
	}, rig.RetriedByHand)
}

func TestHeaderNamesThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	r := rig.New(t, dbtest.SQLite(t))
	for _, names := range [][2]string{{"id", "id"}, {"id ", ""}, {"", "\x00"}, {"\xff", ""}, {"id", strings.Repeat("t", 201)}} {
		opt := millrace.HandlerHeaders(names[0], names[1])
		require.ErrorContains(t, r.Handle("ledger", rig.Loans, rig.Apply, opt), "HandlerHeaders")
		_, err := r.Subscriber("ledger", opt)
		require.ErrorContains(t, err, "HandlerHeaders")
	}
	require.Empty(t, r.Subscriptions())
}
