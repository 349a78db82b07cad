package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"time"
)

// A session is one run of the benchmark.
type session struct {
	options
	programs      *programs
	kafka         *kafkaBroker // Apache Kafka stays up from one workload to the next that needs it
	out, progress io.Writer
}

// runWorkloads goes on after a workload fails, and reports the failures at the end.
func runWorkloads(ctx context.Context, opts options, out, progress io.Writer) (err error) {
	machine := fmt.Sprintf("%s/%s, %d CPUs shared with the servers, %s", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	all := runResult{Machine: machine, Scale: opts.scale, Standard: opts.standard()}
	if err := all.save(opts.jsonFile); err != nil {
		return fmt.Errorf("-json: %w", err)
	}
	s := &session{options: opts, out: out, progress: progress}
	if s.programs, err = buildPrograms(ctx, opts.profileDir); err != nil {
		return err
	}
	defer s.programs.Close()
	defer func() { err = errors.Join(err, s.stopBroker()) }()
	fmt.Fprintf(out, "%s; rounds: %d\n", machine, opts.rounds)
	if !opts.standard() {
		fmt.Fprintln(out, "Indicative only: targets are set for scale 1, three rounds or more, and no profiler.")
	}
	for _, w := range opts.workloads {
		result, failure := s.run(ctx, w)
		if failure == nil {
			all.Workloads = append(all.Workloads, result)
			failure = all.save(opts.jsonFile)
		}
		if failure != nil {
			fmt.Fprintf(out, "%s FAILED: %v\n", w.name, failure)
			err = errors.Join(err, fmt.Errorf("%s: %w", w.name, failure), s.stopBroker())
		}
		if ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
	}
	return err
}

func (s *session) run(ctx context.Context, w workload) (workloadResult, error) {
	began := time.Now()
	postgres, err := startPostgres(ctx, w.logical)
	if err != nil {
		return workloadResult{}, err
	}
	defer postgres.Close()
	if err := s.useBroker(ctx, w.broker); err != nil {
		return workloadResult{}, err
	}
	servers := postgres.about + "; " + s.kafka.about
	fmt.Fprintf(s.out, "\n%s: %s\n%s\n", w.name, w.about, servers)
	results, err := s.takeTurns(ctx, w, postgres)
	if err != nil {
		return workloadResult{}, err
	}
	result := w.result(results)
	result.Servers, result.Seconds = servers, time.Since(began).Seconds()
	err = w.report(s.out, results)
	fmt.Fprintf(s.out, "%s took %.0f s.\n", w.name, result.Seconds)
	return result, err
}

func (s *session) takeTurns(ctx context.Context, w workload, postgres *postgres) (map[string]samples, error) {
	results := map[string]samples{}
	for _, e := range w.turns(s.rounds) {
		t, err := newTrial(s.programs, postgres, s.kafka, w.name+"-"+e.name)
		if err != nil {
			return nil, err
		}
		got, err := e.measure(ctx, t)
		if err := errors.Join(err, t.Close()); err != nil {
			return nil, fmt.Errorf("%s: %w", e.name, err)
		}
		fmt.Fprintf(s.progress, "  %s: %d in %.2f s\n", e.name, got.events, got.elapsed.Seconds())
		results[e.name] = append(results[e.name], got)
	}
	return results, nil
}

// turns starts each round with a different entry, so that none always follows the same one.
func (w workload) turns(rounds int) []entry {
	if w.once {
		rounds = 1
	}
	var turns []entry
	for round := range rounds {
		for i := range w.entries {
			turns = append(turns, w.entries[(round+i)%len(w.entries)])
		}
	}
	return turns
}

func (s *session) useBroker(ctx context.Context, spec brokerSpec) (err error) {
	if s.kafka != nil && s.kafka.apache && spec.apache {
		return nil
	}
	if err := s.stopBroker(); err != nil {
		return err
	}
	if s.kafka, err = startBroker(ctx, spec); err != nil || !spec.apache {
		return err
	}
	return s.kafka.warmUp(ctx, s.scale)
}

func (s *session) stopBroker() error {
	if s.kafka == nil {
		return nil
	}
	defer func() { s.kafka = nil }()
	return s.kafka.Close()
}
