package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/internal/testkit/netfault"
	"github.com/millrace/millrace/internal/testkit/proctest"
)

type run struct {
	options
	db            *database
	kafka         *kafka
	fleet         *fleet
	operator      operator
	progress      io.Writer
	began, ended  time.Time
	deletedUnread int64 // records, by a fault that has its round to itself

	mu      sync.Mutex
	strikes []*strike
	heals   []time.Time // one for each round that ended
	noted   []byte      // lines of the history that only a fault could know
}

// A strike is one injection of a fault.
type strike struct {
	*run
	plannedFault
	round       int
	from, until time.Time
	evidence    string    // empty unless it fired
	down        time.Time // when its outage of faultTime began, if it had one
	attempts    int       // connections tried in that time, or -1 if nothing counts them
}

// dialers is how many processes connect to the server that was struck.
func (s *strike) dialers() (processes int) {
	dialing := roles()
	if s.lane == kafkaLane {
		dialing = []string{forwarder, consumer}
	}
	for _, role := range dialing {
		processes += replicasOf(role)
	}
	return processes
}

// outage waits while a server is down, and counts the connections that are tried meanwhile.
func (s *strike) outage(ctx context.Context, proxies ...*netfault.Proxy) {
	s.down, s.attempts = time.Now(), -1
	before := total(proxies).Attempts
	hold(ctx, faultTime)
	if len(proxies) > 0 {
		s.attempts = total(proxies).Attempts - before
	}
}

// execute returns an error only if there is no report. What went wrong in the run is in the report.
func execute(ctx context.Context, o options, programs programs, progress io.Writer) (_ *report, err error) {
	dir, err := proctest.NewScratchDir("millrace-chaos-")
	if err != nil {
		return nil, err
	}
	playing, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	r := &run{options: o, db: &database{}, kafka: &kafka{}, progress: progress}
	r.fleet = &fleet{program: programs.role, config: filepath.Join(dir.Path, "millrace.yaml"), options: o, abort: abort}
	r.operator = operator{program: programs.millrace, config: r.fleet.config}
	defer func() { err = errors.Join(err, r.db.close(), r.kafka.close(), dir.Remove()) }()
	if err := errors.Join(os.MkdirAll(o.out, 0o750), r.startServers(ctx, dir.Path)); err != nil {
		return nil, err
	}
	r.began = time.Now()
	playErr := r.play(playing)
	finishErr := r.finish(ctx)
	r.ended = time.Now()
	if cause := context.Cause(playing); cause != nil {
		playErr = cause
	}
	r.fleet.killAll()
	if err := errors.Join(r.saveLogs(), ctx.Err()); err != nil {
		return nil, err
	}
	v, checkErr := r.check(ctx, programs.checker)
	counting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	byMode, modesErr := r.modeReports(counting)
	result := r.report(v, errors.Join(playErr, finishErr, checkErr, modesErr))
	result.Modes = byMode
	return result, result.save(o.out)
}

func (r *run) startServers(ctx context.Context, dir string) error {
	fmt.Fprintf(r.progress, "%s, seed %d: starting %s\n", r.profile.name, r.seed, r.profile.about)
	var starts errgroup.Group
	starts.Go(func() error { return r.db.start(ctx, r.profile, dir) })
	starts.Go(func() error { return r.kafka.start(ctx, r.profile) })
	if err := starts.Wait(); err != nil {
		return err
	}
	return os.WriteFile(r.fleet.config, roleConfig(r.profile, r.db.forRoles, r.kafka.forRoles), 0o600)
}

func (r *run) play(ctx context.Context) error {
	for _, role := range roles() {
		if err := r.fleet.startAll(ctx, role); err != nil {
			return err
		}
	}
	if err := r.warmUp(ctx); err != nil {
		return err
	}
	rounds := plan(r.faults, r.seed, r.duration)
	least := len(rounds)
	if r.events > 0 {
		rounds, least = plan(r.faults, r.seed, maxDuration), len(plan(r.faults, r.seed, max(r.duration, time.Second)))
	}
	for number, faults := range rounds {
		if err := r.playRound(ctx, number, faults); err != nil {
			return err
		}
		if number+1 < least {
			continue
		}
		if enough, err := r.hasEnoughEvents(ctx); enough || err != nil {
			return err
		}
	}
	return fmt.Errorf("the faults ran out before %d events were applied", r.events)
}

// firstStruck is when the first fault began. There must have been one.
func (r *run) firstStruck() time.Time {
	return slices.MinFunc(r.strikes, func(a, b *strike) int { return a.from.Compare(b.from) }).from
}

func (r *run) playRound(ctx context.Context, number int, faults round) error {
	var overlapping errgroup.Group
	for _, queue := range faults {
		overlapping.Go(func() error {
			for _, f := range queue {
				if err := r.strike(ctx, &strike{run: r, plannedFault: f, round: number}); err != nil {
					return fmt.Errorf("%s: %w", f.name, err)
				}
			}
			return nil
		})
	}
	if err := overlapping.Wait(); err != nil {
		return err
	}
	healed := time.Now()
	r.heals = append(r.heals, healed)
	if slices.ContainsFunc(faults[databaseLane], func(f plannedFault) bool { return f.misleads }) {
		if err := r.awaitCalm(ctx); err != nil {
			return err
		}
	}
	return r.awaitRecovery(ctx, healed)
}

func (r *run) strike(ctx context.Context, s *strike) error {
	hold(ctx, s.delay)
	if s.lane == databaseLane {
		r.fleet.starting.Lock()
		defer r.fleet.starting.Unlock()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, strikeTimeout, fmt.Errorf("not over after %s", strikeTimeout))
	defer cancel()
	s.from = time.Now()
	evidence, err := s.inject(ctx, s)
	s.until, err = time.Now(), errors.Join(err, context.Cause(ctx))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.strikes = append(r.strikes, s)
	if err == nil {
		s.evidence = evidence
		fmt.Fprintf(r.progress, "%6.1fs  %s: %s\n", s.until.Sub(r.began).Seconds(), s.name, evidence)
	}
	return err
}
