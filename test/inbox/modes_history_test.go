package inbox_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestInEveryModeEffectsAreOnceAndInOrderThroughRandomFailuresRepeatsAndRestarts(t *testing.T) {
	inModes(t, []mode{sideBySide, batched, batchModes[3]}, func(t *testing.T, l *lane, m mode) {
		seed := rand.Uint64()
		t.Log("seed", seed)
		random, h := rand.New(rand.NewPCG(seed, 0)), rig.FailingOn()
		var values []string
		for range 3 {
			var written []string
			for range 40 {
				value := fmt.Sprint("k", random.IntN(5), "-", len(values))
				if random.IntN(10) == 0 {
					h.Set(value, rig.ErrBroken)
				}
				if values, written = append(values, value), append(written, value); random.IntN(4) == 0 {
					written = append(written, values[random.IntN(len(values))])
				}
			}
			l.write(written...)
			stop := l.consume(m, h.Handle)
			l.AwaitAtLeast(len(values)-random.IntN(40), "millrace_inbox")
			for range 60 {
				h.Set(values[random.IntN(len(values))], nil)
			}
			stop()
		}
		for _, value := range values {
			h.Set(value, nil)
		}
		l.consume(m, h.Handle)
		l.AwaitCount(len(values), "millrace_inbox")
		l.AwaitCount(0, rig.ParkedRows)
		l.awaitExactly(values...)
	}, func(cfg *millrace.Config) { cfg.Inbox.Attempts, cfg.Inbox.RetryParked = 2, 20*time.Millisecond })
}
