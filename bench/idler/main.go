// Idler runs a client that has done its first work, and prints the CPU time that it then uses.
// It must also compile against the release, which is one of the peers.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"syscall"
	"time"

	"github.com/millrace/millrace"
)

const (
	firstWork = 2 // an event and a run
	patience  = time.Minute
	idleAfter = 5 * time.Second
)

func main() {
	cfg := millrace.DefaultConfig()
	span := flag.Duration("span", 0, "how long to measure")
	topic := flag.String("topic", "", "the topic to publish to and handle")
	flag.DurationVar(&cfg.Forwarder.Poll, "poll", cfg.Forwarder.Poll, "forwarder.poll")
	flag.StringVar(&cfg.Database.URL, "url", "", "database.url")
	flag.Parse()
	cfg.Service, cfg.Kafka.Brokers = "bench", flag.Args()
	if err := stayIdle(context.Background(), cfg, *topic, *span); err != nil {
		log.Fatal(err)
	}
}

func stayIdle(ctx context.Context, cfg millrace.Config, topic string, span time.Duration) error {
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
	defer stop()
	ended := make(chan error, 1)
	go func() {
		defer stop()
		ended <- client.Run(ctx)
	}()
	for range firstWork {
		select {
		case <-done:
		case err := <-ended:
			return errors.Join(errors.New("the client stopped"), err)
		case <-time.After(patience):
			return fmt.Errorf("the first work took over %s", patience)
		}
	}
	err = printIdleness(ctx, span)
	stop()
	return errors.Join(err, <-ended)
}

// giveFirstWork registers a handler and a job, gives each one thing to do, and reports their calls.
func giveFirstWork(ctx context.Context, client *millrace.Client, topic string) (<-chan struct{}, error) {
	done := make(chan struct{}, firstWork)
	job := millrace.FireAndForget(client, "measured", func(context.Context, int) error {
		done <- struct{}{}
		return nil
	})
	err := client.Handle("bench", topic, func(context.Context, *millrace.Tx, millrace.Event) error {
		done <- struct{}{}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return done, client.Command(ctx, func(ctx context.Context, tx *millrace.Tx) error {
		if _, err := job.Enqueue(ctx, tx, 0); err != nil {
			return err
		}
		return tx.Publish(ctx, millrace.Event{Topic: topic, Type: "Measured"})
	})
}

func printIdleness(ctx context.Context, span time.Duration) error {
	time.Sleep(idleAfter)
	var before, after syscall.Rusage
	began := time.Now()
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &before)
	time.Sleep(span)
	if err := errors.Join(err, syscall.Getrusage(syscall.RUSAGE_SELF, &after), ctx.Err()); err != nil {
		return err
	}
	cpu := after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano()
	return json.NewEncoder(os.Stdout).Encode(struct{ Elapsed, CPU time.Duration }{Elapsed: time.Since(began), CPU: time.Duration(cpu)})
}
