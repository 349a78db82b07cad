package messaging

import (
	"database/sql"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	inboxstore "github.com/millrace/millrace/internal/store/inbox"
)

func statedAt(id, at string) inboxstore.Delivery {
	return inboxstore.Delivery{ID: id, Headers: map[string]string{headerTime: at}}
}

func recordedAt(id string, millis int64) inboxstore.Delivery {
	return inboxstore.Delivery{ID: id, Place: sql.Null[inboxstore.Place]{Valid: true, V: inboxstore.Place{Time: time.UnixMilli(millis)}}}
}

func firstID(d inboxstore.Delivery) string {
	return EventCause("identity", "", d).EventID("risk", "scores", "ann", "Scored")
}

func TestDerivedIDsStayTheSameInEveryRelease(t *testing.T) {
	require.Equal(t, "019de2fb-197b-74c0-a5ee-0e8688f6a0dd", firstID(statedAt("order-1", "2026-05-01T10:00:00.123Z")))
	require.Equal(t, "019b0000-0001-7e17-9f09-3e74b343b880", FailureCause("019b0000-0001-7000-8000-000000000000").RunID("risk", "refund", ""))
}

func TestADerivedIDIsAUUIDv7WithTheTimeOfItsCause(t *testing.T) {
	for want, d := range map[int64]inboxstore.Delivery{
		0x019b00000001: statedAt("019b0000-0001-7000-8000-000000000000", "1970-01-01T00:00:05Z"),
		5000:           statedAt("019b0000-0001-4000-8000-000000000000", "1970-01-01T00:00:05Z"),
		7000:           recordedAt("order-1", 7000),
		0:              statedAt("order-1", "yesterday"),
	} {
		id := uuid.MustParse(firstID(d))
		require.EqualValues(t, 7, id.Version())
		require.Equal(t, uuid.RFC4122, id.Variant())
		require.Equal(t, want, time.Unix(id.Time().UnixTime()).UnixMilli())
	}
}

func TestDistinctEventsAndRunsNeverShareADerivedID(t *testing.T) {
	const v7 = "019b0000-0001-7000-8000-000000000000"
	d := statedAt(v7, "2026-05-01T10:00:00Z")
	fresh, used := func() *Cause { return EventCause("identity", "", d) }, EventCause("identity", "", d)
	ids := []string{
		used.EventID("risk", "scores", "ann", "Scored"),
		used.EventID("risk", "scores", "ann", "Scored"),
		fresh().EventID("audit", "scores", "ann", "Scored"),
		fresh().EventID("risk", "grades", "ann", "Scored"),
		fresh().EventID("risk", "scores", "bob", "Scored"),
		fresh().EventID("risk", "scores", "ann", "Graded"),
		fresh().EventID("risk", "scores", "annS", "cored"),
		fresh().RunID("risk", "scores", "ann"),
		fresh().RunID("risk", "scores", "bob"),
		EventCause("another", "", d).EventID("risk", "scores", "ann", "Scored"),
		EventCause("identity", "salt", d).EventID("risk", "scores", "ann", "Scored"),
		FailureCause(v7).EventID("risk", "scores", "ann", "Scored"),
		// One id that comes again after the inbox has forgotten it.
		firstID(statedAt(v7, "2026-07-01T10:00:00Z")),
		firstID(recordedAt(v7, 1)),
		firstID(recordedAt(v7, 2)),
		firstID(inboxstore.Delivery{ID: v7, Payload: []byte("May")}),
		firstID(inboxstore.Delivery{ID: v7, Payload: []byte("July")}),
	}
	for i, id := range ids {
		require.NotContains(t, ids[:i], id, "id %d", i)
	}
}

func TestADerivedIDDoesNotDependOnWhatElseIsPublished(t *testing.T) {
	d := recordedAt("order-1", 7000)
	cause := EventCause("identity", "", d)
	cause.EventID("risk", "scores", "bob", "Scored")
	require.Equal(t, firstID(d), cause.EventID("risk", "scores", "ann", "Scored"))
}
