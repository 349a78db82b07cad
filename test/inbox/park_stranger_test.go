package inbox_test

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/admin"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func produceExactly(r *rig.Rig, events ...millrace.Event) {
	r.T.Helper()
	cfg := sarama.NewConfig()
	cfg.Producer.Return.Successes = true
	producer, err := sarama.NewSyncProducer(r.Config.Kafka.Brokers, cfg)
	require.NoError(r.T, err)
	defer producer.Close()
	for _, e := range events {
		record := &sarama.ProducerMessage{Topic: e.Topic, Key: sarama.StringEncoder(e.Key), Value: sarama.ByteEncoder(e.Payload)}
		record.Headers = []sarama.RecordHeader{
			{Key: []byte("_watermill_message_uuid"), Value: []byte(e.ID)}, {Key: []byte("ce_type"), Value: []byte(e.Type)},
		}
		for name, value := range e.Headers {
			record.Headers = append(record.Headers, sarama.RecordHeader{Key: []byte(name), Value: []byte(value)})
		}
		_, _, err = producer.SendMessage(record)
		require.NoError(r.T, err)
	}
}

func TestAStrangersRecordParksCleanlyAndComesBackByteForByte(t *testing.T) {
	const junk = "\x00\xff\xfe\x1b[2J'\\x41"
	var noise string // random, since an index would compress a repeated letter
	for len(noise) < 6000 {
		noise += rand.Text()
	}
	none := map[string]string{}
	events := []millrace.Event{
		{ID: junk, Key: junk, Type: junk, Payload: []byte(junk), Headers: map[string]string{junk: junk, "": "", "correlation_id": junk}},
		{ID: "\x00\xfe", Key: junk, Payload: []byte{}, Headers: none},
		{ID: "\x00\xfd", Key: junk, Headers: none},
		{ID: noise + "1", Key: noise, Payload: []byte{}, Headers: map[string]string{noise: noise}},
		{ID: noise + "2", Key: noise + "2", Headers: none},
		{ID: "keyless", Payload: []byte{0}, Headers: none},
	}
	for i := range events {
		events[i].Topic = rig.Loans
	}
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		var mended atomic.Bool
		delivered := make(chan millrace.Event, 2*len(events))
		r.HandleLoans(func(ctx context.Context, tx *millrace.Tx, e millrace.Event) error {
			if !mended.Load() {
				return errors.New(strings.Repeat(junk, 100_000))
			}
			delivered <- e
			return tx.Publish(ctx, millrace.Event{Topic: "next", Type: "T"})
		}, millrace.HandlerAttempts(1))
		produceExactly(r, events...)
		r.Start()
		r.AwaitCount(len(events), rig.ParkedRows)
		r.RetryParked()
		r.AwaitCount(4, rig.ParkedHead+" AND attempts = 2")

		listed, err := r.Operator().ListInbox(t.Context(), admin.Query{})
		require.NoError(t, err)
		var ids []string
		for _, e := range listed {
			require.Less(t, len(e.LastError), 2100)
			ids = append(ids, e.ID)
		}
		logs := r.Logs.String()
		require.True(t, utf8.ValidString(logs) && !strings.ContainsAny(logs, "\x00\x1b"))

		mended.Store(true)
		r.RetryParked(ids...)
		r.AwaitCount(0, rig.ParkedRows)
		require.Len(t, delivered, len(events))
		got, want := map[string][]millrace.Event{}, map[string][]millrace.Event{}
		for _, sent := range events {
			e := rig.Receive(t, delivered)
			got[e.Key], want[sent.Key] = append(got[e.Key], e), append(want[sent.Key], sent)
		}
		require.Equal(t, want, got)
	}, rig.RetriedByHand, func(cfg *millrace.Config) { cfg.Forwarder.Enabled = false })
}
