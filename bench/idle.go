package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/millrace/millrace"
	"github.com/millrace/millrace/internal/testkit/proctest"
	"github.com/millrace/millrace/internal/wait"
)

const idleAfter = 5 * time.Second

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

func idle(span, poll time.Duration) entry {
	about := fmt.Sprintf("a forwarder, a handler and a job, for %s; forwarder.poll %s", span, poll)
	return entry{name: millraceName, about: about, measure: func(ctx context.Context, t *trial) (sample, error) {
		return measureIdle(ctx, t, span, poll)
	}}
}

func measureIdle(ctx context.Context, t *trial, span, poll time.Duration) (sample, error) {
	if _, err := t.prepareWriting(ctx, millraceForward()); err != nil {
		return sample{}, err
	}
	command := t.programs.role("idle", append([]string{span.String(), poll.String(), t.url, t.topic}, t.kafka.addrs...)...)
	process, err := proctest.Launch(proctest.Command{Path: command[0], Args: command[1:]})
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

// stayIdle is the measured process. It prints its idleness.
func stayIdle(ctx context.Context, spanText, pollText, url, topic string, brokers []string) error {
	span, err := time.ParseDuration(spanText)
	if err != nil {
		return err
	}
	cfg := millraceConfig(url, brokers)
	if cfg.Forwarder.Poll, err = time.ParseDuration(pollText); err != nil {
		return err
	}
	client, err := millrace.Open(ctx, cfg)
	if err != nil {
		return err
	}
	defer client.Close()
	done, err := giveFirstWork(ctx, client, topic)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() {
		defer stop()
		ended <- client.Run(ctx)
	}()
	if err = awaitProgress(ctx, 2, func() (int, error) { return int(done.Load()), nil }); err == nil {
		err = printIdleness(ctx, span)
	}
	stop()
	return errors.Join(err, <-ended)
}

// giveFirstWork registers a handler and a job, gives each one thing to do, and counts their calls.
func giveFirstWork(ctx context.Context, client *millrace.Client, topic string) (*atomic.Int32, error) {
	var done atomic.Int32
	job := millrace.FireAndForget(client, runKind, func(context.Context, int) error {
		done.Add(1)
		return nil
	})
	err := client.Handle(consumerName, topic, func(context.Context, *millrace.Tx, millrace.Event) error {
		done.Add(1)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &done, client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		if _, err := job.Enqueue(ctx, tx, 0); err != nil {
			return err
		}
		return tx.Publish(ctx, millrace.Event{Topic: topic, Type: eventType})
	})
}

func printIdleness(ctx context.Context, span time.Duration) error {
	wait.Sleep(ctx, idleAfter)
	var before, after syscall.Rusage
	began := time.Now()
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &before)
	wait.Sleep(ctx, span)
	if err := errors.Join(err, syscall.Getrusage(syscall.RUSAGE_SELF, &after), ctx.Err()); err != nil {
		return err
	}
	cpu := after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano()
	return json.NewEncoder(os.Stdout).Encode(idleness{Elapsed: time.Since(began), CPU: time.Duration(cpu)})
}
