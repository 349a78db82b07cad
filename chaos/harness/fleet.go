package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/testkit/proctest"
)

const (
	writer    = "writer"
	forwarder = "forwarder"
	consumer  = "consumer"
	worker    = "worker"

	replicas = 3
)

func roles() []string { return []string{forwarder, consumer, worker, writer} }

func replicasOf(role string) int {
	if role == consumer {
		return len(modes())
	}
	return replicas
}

// A member is one life of a process.
type member struct {
	*proctest.Process
	role   string
	number int
	mode   string         // a consumer's
	doomed atomic.Bool    // the harness is ending it
	traps  map[string]int // how often each has fired
	// busySamples is how many usage lines it had printed when the drain ended, or zero if it was gone.
	busySamples int
}

func (m *member) String() string { return fmt.Sprintf("%s-%d", m.role, m.number) }

// A fleet supervises the processes. It restarts only what a fault has ended.
type fleet struct {
	program, config string
	options         options
	abort           context.CancelCauseFunc
	// starting is locked through each fault of the database, which a process needs in order to start.
	starting sync.RWMutex

	mu    sync.Mutex
	lives []*member
}

func (f *fleet) start(ctx context.Context, role string, number int) (*member, error) {
	f.starting.RLock()
	defer f.starting.RUnlock()
	m := &member{role: role, number: number, traps: map[string]int{}}
	if role == consumer {
		m.mode = f.options.modeOf(number)
	}
	if standIn, ok := f.options.profile.standIns[role]; ok {
		role = standIn
	}
	args := []string{
		"-config", f.config, "-name", m.String(), "-mode", m.mode, "-rate", strconv.Itoa(f.options.rate / replicas),
		"-posting", strconv.Itoa(f.options.posting), "-deadlines=" + strconv.FormatBool(f.options.profile.setsDeadlines()), role,
	}
	var err error
	if m.Process, err = proctest.Launch(proctest.Command{Path: f.program, Args: args}); err != nil {
		return nil, err
	}
	f.mu.Lock()
	f.lives = append(f.lives, m)
	f.mu.Unlock()
	go func() {
		if <-m.Exited(); !m.doomed.Swap(true) {
			f.abort(fmt.Errorf("%s exited by itself", m))
		}
	}()
	return m, m.awaitLine(ctx, "ready")
}

// startAll starts a role's replicas together, so that their migrations race.
func (f *fleet) startAll(ctx context.Context, role string) error {
	var starts errgroup.Group
	for number := range replicasOf(role) {
		if f.options.profile.stock && role == forwarder && number > 0 {
			break // Watermill's forwarder works alone.
		}
		starts.Go(func() error {
			_, err := f.start(ctx, role, number)
			return err
		})
	}
	return starts.Wait()
}

func (f *fleet) everyLife() []*member {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.lives)
}

func (f *fleet) running(roles ...string) []*member {
	members := slices.DeleteFunc(f.everyLife(), func(m *member) bool { return m.doomed.Load() || !slices.Contains(roles, m.role) })
	slices.SortStableFunc(members, func(a, b *member) int { return a.number - b.number })
	return members
}

// printed counts the lines of one kind that a role's processes have printed.
func (f *fleet) printed(role, kind string) (count int) {
	for _, m := range f.everyLife() {
		if m.role == role {
			count += strings.Count(m.Stdout(), "\n"+kind+" ")
		}
	}
	return count
}

func (f *fleet) signalAll(role string, signal syscall.Signal) (err error) {
	for _, m := range f.running(role) {
		err = errors.Join(err, m.Signal(signal))
	}
	return err
}

func (f *fleet) springAll(ctx context.Context, role, trap string, signal syscall.Signal) error {
	for _, m := range f.running(role) {
		if err := m.spring(ctx, trap, signal); err != nil {
			return err
		}
	}
	return nil
}

func (f *fleet) stopAll(ctx context.Context, roles ...string) error {
	var stops errgroup.Group
	for _, m := range f.running(roles...) {
		stops.Go(func() error { return m.terminate(ctx) })
	}
	return stops.Wait()
}

func (f *fleet) killAll() {
	for _, m := range f.everyLife() {
		m.kill()
	}
}

func (m *member) kill() {
	m.doomed.Store(true)
	m.Kill()
}

// terminate requires a clean exit on SIGTERM.
func (m *member) terminate(ctx context.Context) error {
	m.doomed.Store(true)
	if err := m.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return m.awaitExit(ctx, 0)
}

func (m *member) awaitExit(ctx context.Context, want int) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	code, err := m.Wait(ctx)
	if err != nil || code != want {
		return errors.Join(fmt.Errorf("%s did not exit with code %d (got %d)", m, want, code), err)
	}
	return nil
}

func (m *member) awaitLine(ctx context.Context, line string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if _, err := m.WaitLine(ctx, regexp.MustCompile("^"+line+"$")); err != nil {
		return fmt.Errorf("%s: %w", m, err)
	}
	return nil
}

// spring arms one of the role's traps, and waits for it to fire.
func (m *member) spring(ctx context.Context, trap string, signal syscall.Signal) error {
	if err := m.Signal(signal); err != nil {
		return err
	}
	m.traps[trap]++
	return m.awaitLine(ctx, fmt.Sprintf("trap %s %d", trap, m.traps[trap]))
}
