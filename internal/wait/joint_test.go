package wait

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// echo is a Joint whose call returns all that was asked, after so many seconds as the first asker says.
func echo() *Joint[int, []int] {
	return NewJoint(func(ctx context.Context, asked []int) ([]int, error) {
		Sleep(ctx, time.Duration(asked[0])*time.Second)
		return asked, ctx.Err()
	})
}

func TestLoopsThatBeganApartShareACallFromTheNextBeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		joint := echo()
		var loops sync.WaitGroup
		for i := range 3 {
			time.Sleep(100 * time.Millisecond)
			loops.Go(func() {
				time.Sleep(joint.UntilBeat(time.Second))
				got, err := joint.Do(t.Context(), i)
				assert.NoError(t, err)
				assert.ElementsMatch(t, []int{0, 1, 2}, got)
			})
		}
		loops.Wait()
	})
}

func TestACallThatHasBegunNeitherAnswersNorDelaysALaterQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		joint := echo()
		go joint.Do(t.Context(), 60) //nolint:errcheck // the test's end cancels it
		time.Sleep(time.Second)
		began := time.Now()

		got, err := joint.Do(t.Context(), 0)

		require.NoError(t, err)
		require.Equal(t, []int{0}, got)
		require.Equal(t, joinTime, time.Since(began))
	})
}

func TestACallEndsOnlyWhenItsLastCallerGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		joint := echo()
		ask := func(patience time.Duration) error {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			_, err := joint.Do(ctx, 60)
			return err
		}
		go func() { assert.ErrorIs(t, ask(time.Second), context.DeadlineExceeded) }()
		synctest.Wait()
		require.NoError(t, ask(time.Hour))

		began := time.Now()
		require.ErrorIs(t, ask(time.Second), context.DeadlineExceeded)
		require.Equal(t, time.Second, time.Since(began))
	})
}
