package messaging

import (
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/require"
)

func TestTheSizeThatIsCheckedIsThatOfTheRecord(t *testing.T) {
	for _, key := range []string{"", "loan-7"} {
		e := Event{ID: "e-1", Key: key, Type: "Opened", Position: 120, Payload: []byte("value"), Headers: map[string]string{"a": "b", "ce_type": "Forged"}}
		checked, err := CheckSize(e, len(e.Payload), 0, "lending", 1000)
		require.NoError(t, err)
		require.Equal(t, RecordBytes(key, &message.Message{UUID: e.ID, Payload: e.Payload, Metadata: WireHeaders(e, "lending", time.UnixMicro(1))}), checked)
	}
}
