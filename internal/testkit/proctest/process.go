package proctest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"time"
)

const (
	// signalExitBase is what a shell adds to the number of the signal that killed a process.
	signalExitBase = 128
	// pipeGrace bounds the wait for output that a dead process's children still hold open.
	pipeGrace = 2 * time.Second
)

// A Command says what to run.
type Command struct {
	Path string
	Args []string
	Env  []string // NAME=value, added to this process's own
	Dir  string
}

// A Process is a running program that is killed, with its children, when this process ends.
// Tests use Start instead.
type Process struct {
	cmd        *exec.Cmd
	transcript transcript
	exited     chan struct{}
}

// Launch starts a process.
func Launch(c Command) (*Process, error) {
	p := &Process{
		cmd:        exec.CommandContext(context.Background(), c.Path, c.Args...),
		transcript: transcript{grew: make(chan struct{})},
		exited:     make(chan struct{}),
	}
	stdout, stderr := &stream{transcript: &p.transcript, stdout: true}, &stream{transcript: &p.transcript}
	p.cmd.Stdout, p.cmd.Stderr = stdout, stderr
	p.cmd.Dir, p.cmd.Env = c.Dir, append(os.Environ(), c.Env...)
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.cmd.WaitDelay = pipeGrace
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	janitor, err := startJanitor(`kill -s KILL -- "-$1"`, strconv.Itoa(p.PID()))
	if err != nil {
		return nil, errors.Join(err, p.cmd.Process.Kill(), p.cmd.Wait())
	}
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // Wait reports the exit code.
		p.killGroup()
		_ = janitor.dismiss()
		stdout.flush()
		stderr.flush()
	}()
	return p, nil
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Output is what the process has written to both streams so far.
func (p *Process) Output() string { return p.transcript.join(func(line) bool { return true }) }

// Stdout is what the process has written to standard output so far.
func (p *Process) Stdout() string { return p.transcript.join(func(l line) bool { return l.stdout }) }

// Exited is closed once the process has ended and its output is complete.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Signal sends a signal. It is an error if the process has ended.
func (p *Process) Signal(signal syscall.Signal) error { return p.cmd.Process.Signal(signal) }

// Kill ends the process with SIGKILL, if it still runs, and waits for that.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

func (p *Process) killGroup() { _ = syscall.Kill(-p.PID(), syscall.SIGKILL) }

// Wait returns the exit code. As in a shell, death by a signal is 128 plus its number.
func (p *Process) Wait(ctx context.Context) (int, error) {
	select {
	case <-p.exited:
		return p.exitCode(), nil
	case <-ctx.Done():
		return 0, fmt.Errorf("%s has not exited: %w", p.cmd.Path, ctx.Err())
	}
}

func (p *Process) exitCode() int {
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalExitBase + int(status.Signal())
	}
	return p.cmd.ProcessState.ExitCode()
}

// WaitLine returns the submatches of the first line that matches, on either stream, however
// long ago it was written. It fails at once if the process ends without one.
func (p *Process) WaitLine(ctx context.Context, pattern *regexp.Regexp) ([]string, error) {
	for seen, ended := 0, false; ; {
		lines, grew := p.transcript.since(seen)
		for _, l := range lines {
			if match := pattern.FindStringSubmatch(l.text); match != nil {
				return match, nil
			}
		}
		if ended {
			return nil, fmt.Errorf("%s exited with code %d before printing %#q", p.cmd.Path, p.exitCode(), pattern)
		}
		seen += len(lines)
		select {
		case <-grew:
		case <-p.exited:
			ended = true
		case <-ctx.Done():
			return nil, fmt.Errorf("%s has not printed %#q: %w", p.cmd.Path, pattern, ctx.Err())
		}
	}
}
