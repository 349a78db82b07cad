package hunt

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOneDeathCostsNothingAndEachFurtherOneHalvesTheCompany(t *testing.T) {
	admitted := func(deaths int) (n int) {
		for h := New(); n < 100; n++ {
			if _, joined := h.Join(Company(deaths, 6)); !joined {
				break
			}
		}
		return n
	}
	require.Equal(t, []int{100, 8, 4, 2, 1}, []int{admitted(1), admitted(2), admitted(3), admitted(4), admitted(5)})
}

func TestATrialWaitsForALastLifeButNotForALongRunWithLivesToSpare(t *testing.T) {
	for company, want := range map[int]time.Duration{1: time.Hour, 2: showsWithin} {
		synctest.Test(t, func(t *testing.T) {
			h, began := New(), time.Now()
			leave, _ := h.Join(company)
			defer time.AfterFunc(time.Hour, leave).Stop()
			_, err := h.Trial(t.Context())
			require.NoError(t, err)
			require.InDelta(t, want, time.Since(began), float64(lookEvery))
			_, joined := h.Join(100)
			require.False(t, joined)
		})
	}
}

func TestOthersGetAsMuchTimeAsASuspectTookBeforeTheNextOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, began := New(), time.Now()
		leave, err := h.Trial(t.Context())
		require.NoError(t, err)
		time.Sleep(time.Minute)
		leave()
		_, err = h.Trial(t.Context())
		require.NoError(t, err)
		require.Equal(t, 2*time.Minute, time.Since(began))
	})
}
