package inbox_test

import (
	"context"
	"errors"
	"testing"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestParkedAndQueuedEventsKeepTheirRecordsPlaces(t *testing.T) {
	inModes(t, []mode{oneAtATime}, func(_ *testing.T, l *lane, m mode) {
		l.write("a-1", "a-2")
		l.consume(m, func(context.Context, *millrace.Tx, millrace.Event) error {
			return millrace.Permanent(errors.New("broken"))
		})
		placed := "millrace_parked WHERE record_partition = 0 AND record_time IS NOT NULL"
		l.AwaitCount(1, placed+" AND record_offset = 0 AND event_id = 'a-1'")
		l.AwaitCount(1, placed+" AND record_offset = 1 AND event_id = 'a-2'")
	}, rig.RetriedByHand)
}
