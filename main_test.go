package millrace_test

import (
	"testing"

	"go.uber.org/goleak"
)

// Every client is closed by its test, so no goroutine of Millrace's may be left.
func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m,
		goleak.IgnoreAnyFunction("github.com/rcrowley/go-metrics.(*meterArbiter).tick"), // sarama's, one a process
		// The test servers, which end with the process.
		goleak.IgnoreAnyFunction("os/exec.(*Cmd).Wait"), goleak.IgnoreAnyFunction("os/exec.(*Cmd).Start.func2"),
	)
}
