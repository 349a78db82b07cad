package inbox

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRecordingEndsForNewEventsButNotForOneThatItHasRecorded(t *testing.T) {
	v, failed, duplicate := newFirstTries(1), &entry{suspicion: recorded}, &entry{}
	v.pass([]*entry{duplicate})
	require.True(t, v.covers([]*entry{{}}))
	v.pass([]*entry{{suspicion: recorded}})
	require.False(t, v.covers([]*entry{{}}))
	require.True(t, v.covers([]*entry{{partition: 1}}))
	require.True(t, v.covers([]*entry{failed}))
}
