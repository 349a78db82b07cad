package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/millrace/millrace/internal/testkit/proctest"
)

// running is a contender at work.
type running interface {
	await(ctx context.Context, goal int, progress func() (int, error)) error
	stop(ctx context.Context) (consumption, error)
}

// A fleet is a contender's running forwarders or consumers, each under a meter.
type fleet []*proctest.Process

func launch(ctx context.Context, t *trial, c contender, count int) (running, error) {
	if c.start != nil {
		return c.start(ctx, t)
	}
	var f fleet
	if c.command == nil {
		return f, nil
	}
	if c.build != nil {
		if err := c.build(ctx, t.programs); err != nil {
			return nil, err
		}
	}
	for instance := range count {
		command, err := c.command(t, instance)
		if err != nil {
			return nil, err
		}
		process, err := t.launchMetered(command)
		if err != nil {
			return nil, err
		}
		f = append(f, process)
	}
	return f, nil
}

func (t *trial) launchMetered(command []string) (*proctest.Process, error) {
	command = t.programs.role("meter", command...)
	process, err := proctest.Launch(proctest.Command{Path: command[0], Args: command[1:]})
	if err != nil {
		return nil, err
	}
	t.onClose(func() error {
		process.Kill()
		return nil
	})
	return process, nil
}

// await returns once progress reaches goal. It fails if progress stalls or a process exits.
func (f fleet) await(ctx context.Context, goal int, progress func() (int, error)) error {
	err := awaitProgress(ctx, goal, func() (int, error) {
		for _, process := range f {
			select {
			case <-process.Exited():
				return 0, fmt.Errorf("a process exited:\n%s", process.Output())
			default:
			}
		}
		return progress()
	})
	if errors.Is(err, errStuck) && len(f) > 0 {
		return fmt.Errorf("%w:\n%s", err, f[0].Output())
	}
	return err
}

// stop returns the earliest start, the sum of the CPU times, and the largest process's memory.
func (f fleet) stop(ctx context.Context) (consumption, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	total := consumption{Started: time.Now()}
	for _, process := range f {
		used, err := stopMetered(ctx, process)
		if err != nil {
			return total, fmt.Errorf("stop a process: %w\n%s", err, process.Output())
		}
		if used.Started.Before(total.Started) {
			total.Started = used.Started
		}
		total.CPU += used.CPU
		total.PeakBytes = max(total.PeakBytes, used.PeakBytes)
	}
	return total, nil
}

func stopMetered(ctx context.Context, process *proctest.Process) (used consumption, err error) {
	if err := process.Signal(syscall.SIGTERM); err != nil {
		return used, err
	}
	code, err := process.Wait(ctx)
	if err != nil {
		return used, err
	}
	if code != 0 {
		return used, fmt.Errorf("exit code %d", code)
	}
	err = json.Unmarshal([]byte(process.Stdout()), &used)
	return used, err
}
