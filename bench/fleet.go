package main

import (
	"context"
	"encoding/json"
	"fmt"
	"syscall"
	"time"

	"github.com/millrace/millrace/internal/proctest"
)

const (
	watchInterval = 10 * time.Millisecond
	patience      = time.Minute
)

// A fleet is a contender's running forwarders, each under a meter.
type fleet []*proctest.Process

func launch(t *trial, c contender, count int) (fleet, error) {
	var f fleet
	for instance := range count {
		command, err := c.command(t, instance)
		if err != nil {
			return nil, err
		}
		command = t.programs.role("meter", command...)
		process, err := proctest.Launch(proctest.Command{Path: command[0], Args: command[1:]})
		if err != nil {
			return nil, err
		}
		t.onClose(func() error {
			process.Kill()
			return nil
		})
		f = append(f, process)
	}
	return f, nil
}

// await returns once progress reaches goal. It fails if progress stalls or a forwarder exits.
func (f fleet) await(ctx context.Context, goal int, progress func() (int, error)) error {
	best, advanced := 0, time.Now()
	for ctx.Err() == nil {
		reached, err := progress()
		if err != nil || reached >= goal {
			return err
		}
		if reached > best {
			best, advanced = reached, time.Now()
		}
		if time.Since(advanced) > patience {
			return fmt.Errorf("stuck at %d of %d for %s:\n%s", reached, goal, patience, f[0].Output())
		}
		for _, process := range f {
			select {
			case <-process.Exited():
				return fmt.Errorf("a forwarder exited at %d of %d:\n%s", reached, goal, process.Output())
			default:
			}
		}
		time.Sleep(watchInterval)
	}
	return ctx.Err()
}

// stop returns the earliest start, the sum of the CPU times, and the largest process's memory.
func (f fleet) stop(ctx context.Context) (consumption, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	total := consumption{Started: time.Now()}
	for _, process := range f {
		used, err := stopMetered(ctx, process)
		if err != nil {
			return total, fmt.Errorf("stop a forwarder: %w\n%s", err, process.Output())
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
