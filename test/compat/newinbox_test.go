package compat_test

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/proctest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

func TestARouterFindsWhatTheReleasesNewInboxAppliedAndParked(t *testing.T) {
	program := buildAgainstRelease(t, "testdata/newinbox/main.go")
	rig.OnBoth(t, func(t *testing.T, r *rig.Rig) {
		r.Start()
		r.Publish(rig.Named("a", "1", "2", "3")...)
		old := proctest.Start(t, proctest.Command{Path: program, Args: append([]string{r.Config.Database.URL}, r.Kafka.Addrs()...)})
		r.AwaitCount(2, rig.ParkedRows)
		old.Signal(syscall.SIGTERM)
		require.Zero(t, old.Wait())

		r.RouteLoans(rig.Apply, millrace.HandlerGroup("old"))
		r.Publish(rig.Named("a", "1", "2", "3", "4")...)
		r.AwaitAtLeast(3, rig.ParkedRows)
		r.RetryParked()
		r.AwaitCount(0, rig.ParkedRows)
		require.Equal(t, rig.Numbers(1, 4), r.Effects("a"))
	}, rig.RetriedByHand)
}
