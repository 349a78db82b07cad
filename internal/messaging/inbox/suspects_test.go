package inbox

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAVigilEndsForNewEventsButNotForOneThatItHasRecorded(t *testing.T) {
	v, failed, duplicate := newVigil(1), &entry{recorded: true}, &entry{}
	v.pass([]*entry{duplicate})
	require.True(t, v.covers([]*entry{{}}))
	v.pass([]*entry{{recorded: true}})
	require.False(t, v.covers([]*entry{{}}))
	require.True(t, v.covers([]*entry{{partition: 1}}))
	require.True(t, v.covers([]*entry{failed}))
}
