package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
)

func runWorkloads(ctx context.Context, opts options, out, progress io.Writer) error {
	programs, err := buildPrograms(ctx, opts.profileDir)
	if err != nil {
		return err
	}
	defer programs.Close()
	fmt.Fprintf(out, "%s/%s, %d CPUs shared with the servers, %s; rounds: %d\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), opts.rounds)
	if !opts.standard() {
		fmt.Fprintln(out, "Indicative only: targets are set for scale 1, three rounds or more, and no profiler.")
	}
	for _, w := range opts.workloads {
		if err := w.run(ctx, programs, opts.rounds, out, progress); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return nil
}

func (w workload) run(ctx context.Context, programs *programs, rounds int, out, progress io.Writer) error {
	postgres, err := startPostgres(ctx)
	if err != nil {
		return err
	}
	defer postgres.Close()
	kafka, err := startBroker(ctx, w.broker)
	if err != nil {
		return err
	}
	defer kafka.Close()
	fmt.Fprintf(out, "\n%s: %s\n%s; %s\n", w.name, w.about, postgres.about, kafka.about)

	results := map[string]samples{}
	for turn, e := range w.turns(rounds) {
		t, err := newTrial(programs, postgres, kafka, w.name+"-"+e.name, turn)
		if err != nil {
			return err
		}
		s, err := e.measure(ctx, t)
		if err := errors.Join(err, t.Close()); err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		fmt.Fprintf(progress, "  %s: %d in %.2f s\n", e.name, s.events, s.elapsed.Seconds())
		results[e.name] = append(results[e.name], s)
	}
	return w.report(out, results)
}

// turns starts each round with a different entry, so that none always follows the same one.
func (w workload) turns(rounds int) []entry {
	var turns []entry
	if w.broker.apache {
		turns = append(turns, w.entries[0].named("warm-up")) // for the JVM; not reported
	}
	for round := range rounds {
		for i := range w.entries {
			turns = append(turns, w.entries[(round+i)%len(w.entries)])
		}
	}
	return turns
}
