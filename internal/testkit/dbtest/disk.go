package dbtest

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"syscall"

	"github.com/millrace/millrace/internal/testkit/proctest"
)

// FillDisk stands in for a full disk, on Linux, until FreeDisk. It fills nothing: prlimit sets
// these processes' file-size limit to zero, so each write of theirs to any regular file fails.
// Reads, pipes and sockets work. Unlike on a full disk, overwriting fails too, and the error is
// EFBIG, which SQLite reports as "disk I/O error" and not as "database or disk is full".
func FillDisk(ctx context.Context, processes ...*proctest.Process) error {
	return limitFileSize(ctx, "0", processes)
}

// FreeDisk undoes FillDisk. Both pass over a process that has ended.
func FreeDisk(ctx context.Context, processes ...*proctest.Process) error {
	return limitFileSize(ctx, "unlimited", processes)
}

// limitFileSize sets only the soft limit, because raising a hard one needs privileges.
func limitFileSize(ctx context.Context, limit string, processes []*proctest.Process) error {
	running := func(p *proctest.Process) bool { return p.Signal(syscall.Signal(0)) == nil }
	var errs []error
	for _, process := range processes {
		if !running(process) {
			continue
		}
		output, err := exec.CommandContext(ctx, "prlimit", "--pid", strconv.Itoa(process.PID()), "--fsize="+limit+":").CombinedOutput()
		if err != nil && running(process) {
			errs = append(errs, fmt.Errorf("prlimit: %w: %s", err, output))
		}
	}
	return errors.Join(errs...)
}
