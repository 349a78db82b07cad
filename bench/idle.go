package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/millrace/millrace/internal/testkit/proctest"
)

// idleness is what a process used while it had nothing to do.
type idleness struct{ Elapsed, CPU time.Duration }

func idleFigure() figure {
	return figure{heading: "% of a core", decimals: 2, of: func(s sample) float64 { return 100 * s.cpu.Seconds() / s.elapsed.Seconds() }}
}

func idleLayout() layout {
	return layout{
		figures: []figure{idleFigure()},
		note:    "CPU is the client's process, without the servers'. It had first forwarded and handled an event, and worked a run.",
	}
}

func idle(span, poll time.Duration, released bool) entry {
	about := fmt.Sprintf("a forwarder, a handler and a job, for %s; forwarder.poll %s", span, poll)
	return entry{name: millraceName, about: about, measure: func(ctx context.Context, t *trial) (sample, error) {
		program, err := t.programs.own(ctx, "idler", released)
		if err != nil {
			return sample{}, err
		}
		if _, err := t.prepareWriting(ctx, millraceForward()); err != nil {
			return sample{}, err
		}
		return measureIdle(ctx, t, program, span, poll)
	}}
}

func measureIdle(ctx context.Context, t *trial, program string, span, poll time.Duration) (sample, error) {
	args := append([]string{"-span", span.String(), "-poll", poll.String(), "-url", t.url, "-topic", t.topic}, t.kafka.addrs...)
	process, err := proctest.Launch(proctest.Command{Path: program, Args: args})
	if err != nil {
		return sample{}, err
	}
	defer process.Kill()
	if code, err := process.Wait(ctx); err != nil || code != 0 {
		return sample{}, errors.Join(err, fmt.Errorf("the idle client failed:\n%s", process.Output()))
	}
	var used idleness
	err = json.Unmarshal([]byte(process.Stdout()), &used)
	return sample{elapsed: used.Elapsed, cpu: used.CPU}, err
}
