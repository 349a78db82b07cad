package millrace_test

import (
	"context"
	"errors"
	"math"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/messaging"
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

func TestOnlyTheCodecErrorsThatNoRetryCanMendArePermanent(t *testing.T) {
	ignore := func(context.Context, *millrace.Tx, millrace.Event, float64) error { return nil }
	down := errors.New("the registry did not answer about secret")
	for failure, permanent := range map[*error]bool{&down: false, new(millrace.Permanent(down)): true} {
		rate := millrace.Typed[float64]{Type: "Rate", Codec: millrace.Codec[float64]{
			Encode: func(float64) ([]byte, error) { return nil, *failure },
			Decode: func([]byte) (float64, error) { return 0, *failure },
		}}
		_, err := rate.Event("a", 1)
		require.Equal(t, permanent, errors.Is(err, messaging.ErrPermanent), err)
		err = rate.Handler(ignore)(t.Context(), nil, millrace.Event{Type: "Rate", Payload: []byte("secret")})
		require.Equal(t, permanent, errors.Is(err, messaging.ErrPermanent), err)
		require.EqualError(t, err, "millrace: the payload of Rate is no float64: the codec refused it with a *errors.errorString")
		require.ErrorIs(t, rate.Handler(ignore)(t.Context(), nil, millrace.Event{Type: "Rate"}), messaging.ErrPermanent)
	}
	rate := millrace.JSON[float64]{Type: "Rate"}
	_, err := rate.Event("a", math.NaN())
	require.ErrorIs(t, err, messaging.ErrPermanent)
	require.ErrorIs(t, rate.Handler(ignore)(t.Context(), nil, millrace.Event{Type: "Rate", Payload: []byte("{")}), messaging.ErrPermanent)
}
