package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// consumption is what a process used from its start to its exit.
type consumption struct {
	Started   time.Time
	CPU       time.Duration
	PeakBytes int64
}

// meter runs a command until ctx ends, and prints its consumption. It is a small process in
// between because Linux starts a child's peak memory at its parent's, and the benchmark's own
// process holds all of kfake's records.
func meter(ctx context.Context, command []string) error {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	started := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil || !cmd.ProcessState.Success() {
		return fmt.Errorf("%s: %w", command[0], err)
	}
	state := cmd.ProcessState
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" { // which alone counts in bytes
		peak *= 1024
	}
	return json.NewEncoder(os.Stdout).Encode(consumption{Started: started, CPU: state.UserTime() + state.SystemTime(), PeakBytes: peak})
}
