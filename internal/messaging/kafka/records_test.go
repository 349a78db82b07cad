package kafka

import (
	"testing"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"
)

// overTheWire returns a block as sarama decodes it. No broker can be made to write these on demand.
func overTheWire(t *testing.T, sets ...*sarama.Records) *sarama.FetchResponseBlock {
	t.Helper()
	server := sarama.NewMockBroker(t, 0)
	defer server.Close()
	server.Returns(&sarama.FetchResponse{Version: fetchVersion, Blocks: map[string]map[int32]*sarama.FetchResponseBlock{"loans": {0: {RecordsSet: sets}}}})
	cfg, client := sarama.NewConfig(), sarama.NewBroker(server.Addr())
	cfg.ApiVersionsRequest = false
	require.NoError(t, connect(client, cfg))
	defer client.Close()
	response, err := client.Fetch(&sarama.FetchRequest{Version: fetchVersion})
	require.NoError(t, err)
	return response.GetBlock("loans", 0)
}

func TestAFetchMovesPastBatchesThatCompactionEmptied(t *testing.T) {
	got := unpack(overTheWire(t, &sarama.Records{RecordBatch: &sarama.RecordBatch{Version: 2, FirstOffset: 10, LastOffsetDelta: 4}}), 10)

	require.Empty(t, got.records)
	require.EqualValues(t, 15, got.next)
}

func TestACompressedSetOfTheOldFormatIsReadFromItsMiddle(t *testing.T) {
	inner := &sarama.MessageSet{}
	for offset, value := range []string{"a", "b", "c"} {
		inner.Messages = append(inner.Messages, &sarama.MessageBlock{Offset: int64(offset), Msg: &sarama.Message{Version: 1, Value: []byte(value)}})
	}
	wrapper := &sarama.MessageBlock{Offset: 42, Msg: &sarama.Message{Version: 1, Codec: sarama.CompressionGZIP, Set: inner}}
	set := &sarama.Records{MsgSet: &sarama.MessageSet{Messages: []*sarama.MessageBlock{wrapper}}}

	got := unpack(&sarama.FetchResponseBlock{RecordsSet: []*sarama.Records{set}}, 41)

	require.Equal(t, []*sarama.ConsumerMessage{{Offset: 41, Value: []byte("b")}, {Offset: 42, Value: []byte("c")}}, got.records)
	require.EqualValues(t, 43, got.next)
}
