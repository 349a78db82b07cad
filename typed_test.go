package millrace_test

import (
	"context"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
)

func TestATypedHandlerRefusesWhatItsCodecCannotReadAndQuotesNoPayload(t *testing.T) {
	counted := millrace.Typed[int]{Type: "Counted", Codec: millrace.Codec[int]{Decode: func(payload []byte) (int, error) { return strconv.Atoi(string(payload)) }}}
	handle := counted.Handler(func(context.Context, *millrace.Tx, millrace.Event, int) error { return nil })
	require.EqualError(t, handle(t.Context(), nil, millrace.Event{Type: "Counted", Payload: []byte("secret")}),
		"millrace: the payload of Counted is no int: the codec refused it with a *strconv.NumError")
	require.ErrorContains(t, handle(t.Context(), nil, millrace.Event{Type: "Counted"}), "tombstone")
	_, err := counted.Event("a", 1)
	require.ErrorContains(t, err, "has no Encode")
}
