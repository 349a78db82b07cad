// Package proctest runs real processes for tests, and leaves none behind.
package proctest

import (
	"context"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience bounds each wait. It is generous, because it only decides how soon a broken test fails.
const patience = time.Minute

// A Child is a Process whose errors fail a test.
type Child struct {
	*Process
	t testing.TB
}

// Start runs a command until the test ends, and logs its output if the test fails.
// A data race in the child fails the test.
func Start(t testing.TB, c Command) *Child {
	t.Helper()
	// The race detector otherwise sleeps for a second at exit.
	c.Env = append([]string{"GORACE=atexit_sleep_ms=0"}, c.Env...)
	process, err := Launch(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		process.Kill()
		output := process.Output()
		if strings.Contains(output, "WARNING: DATA RACE") {
			t.Errorf("%s has a data race", c.Path)
		}
		if t.Failed() {
			t.Logf("output of %s %q (pid %d):\n%s", c.Path, c.Args, process.PID(), output)
		}
	})
	return &Child{Process: process, t: t}
}

// WaitLine returns the submatches of the first line of output that matches a regular expression.
func (c *Child) WaitLine(pattern string) []string {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	match, err := c.Process.WaitLine(ctx, regexp.MustCompile(pattern))
	if err != nil {
		c.t.Fatal(err)
	}
	return match
}

// Signal sends a signal, such as SIGTERM, SIGSTOP or SIGCONT, and does not wait for its effect.
func (c *Child) Signal(signal syscall.Signal) {
	c.t.Helper()
	if err := c.Process.Signal(signal); err != nil {
		c.t.Fatalf("send %q to %s: %v", signal, c.cmd.Path, err)
	}
}

// Wait returns the exit code. As in a shell, death by a signal is 128 plus its number.
func (c *Child) Wait() int {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	code, err := c.Process.Wait(ctx)
	if err != nil {
		c.t.Fatal(err)
	}
	return code
}
