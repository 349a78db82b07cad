package kafka

import (
	"testing"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/require"
)

const testRecordBytes = 16 << 10

func openHoldings(b *budget, n int) (all []*holding) {
	for range n {
		all = append(all, b.open())
	}
	return all
}

// fill takes records, from offset 0 on, until h is full, and returns how many.
func fill(h *holding) (taken int64) {
	value := make([]byte, testRecordBytes-recordOverhead)
	for ; !h.isFull(); taken++ {
		h.take(&sarama.ConsumerMessage{Offset: taken, Value: value})
	}
	return taken
}

func TestPartitionsThatHangInTurnLeaveEachOtherAnEqualShareWithinABound(t *testing.T) {
	var b budget
	all := openHoldings(&b, 96)
	for _, h := range all {
		require.GreaterOrEqual(t, int(fill(h))*testRecordBytes, clientBytes/len(all))
	}
	require.LessOrEqual(t, b.bytes, clientBytes+lendableBytes)
}

func TestABusyPartitionBorrowsWhatIdleOnesLeave(t *testing.T) {
	require.EqualValues(t, clientBytes/2/testRecordBytes, fill(openHoldings(&budget{}, 600)[0]))
}

func TestAFullPartitionReopensWhenAThirdIsFinishedInAnyOrder(t *testing.T) {
	h := openHoldings(&budget{}, 1)[0]
	taken := fill(h)
	for offset := taken - 1; offset >= taken*2/3; offset-- {
		require.True(t, h.isFull())
		h.finish(offset)
	}
	require.False(t, h.isFull())
	require.Len(t, h.eased, 1)
}

func TestWhatAnEndedSessionHeldGoesToTheOthers(t *testing.T) {
	all := openHoldings(&budget{}, 4)
	for _, h := range all {
		fill(h)
	}
	for _, h := range all[:3] {
		h.close()
	}
	all[3].review()
	require.False(t, all[3].isFull())
	fill(all[3])
	require.Equal(t, clientBytes, all[3].held)
}
