package rig

import (
	"testing"

	"go.uber.org/goleak"
)

// Main runs a package's tests. Every client is closed by its test, so no goroutine of Millrace's may be left.
func Main(m *testing.M, others ...goleak.Option) {
	goleak.VerifyTestMain(m, append(others,
		goleak.IgnoreAnyFunction("github.com/rcrowley/go-metrics.(*meterArbiter).tick"), // sarama's, one a process
		// The test servers, which end with the process.
		goleak.IgnoreAnyFunction("os/exec.(*Cmd).Wait"), goleak.IgnoreAnyFunction("os/exec.(*Cmd).Start.func2"),
	)...)
}
