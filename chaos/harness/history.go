package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/IBM/sarama"
)

// verdict is what the checker prints.
type verdict struct {
	Transactions                                  map[string]int
	UnknownCommitted, Events, Runs, Lost, Repeats int
	AmidFaults, FollowOns, Skipped                int
	Deadlines                                     deadlineCounts
	Anomalies                                     map[string]anomaly
	Recoveries                                    []recovery
	Backlog                                       []backlog
}

type deadlineCounts struct{ Fired, CalledOff, TooLate int }

type anomaly struct {
	Count    int
	Examples []string
}

// recovery is in milliseconds, or negative where no work was waiting.
type recovery struct{ Write, Forward, Consume, Run int64 }

type backlog struct {
	Second            int64
	Unsent, Unapplied int
}

// check writes the history down, and has the checker judge it.
func (r *run) check(ctx context.Context, checker string) (v verdict, err error) {
	reading, cancel := context.WithTimeout(ctx, patience+time.Since(r.began))
	defer cancel()
	history, err := r.history(reading)
	if err != nil {
		return v, fmt.Errorf("collect the history: %w", err)
	}
	path := filepath.Join(r.out, "history.txt")
	if err := os.WriteFile(path, history, 0o600); err != nil {
		return v, err
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, checker, path)
	cmd.Stderr = &complaint
	output, exitErr := cmd.Output() // It also fails when it finds anomalies.
	if err := json.Unmarshal(output, &v); err != nil {
		return v, fmt.Errorf("the checker gave no verdict: %w %s", errors.Join(exitErr, err), &complaint)
	}
	return v, nil
}

func (r *run) history(ctx context.Context) ([]byte, error) {
	var history bytes.Buffer
	for _, m := range r.fleet.everyLife() {
		for line := range strings.Lines(m.Stdout()) {
			if isHistory(line) {
				history.WriteString(line)
			}
		}
	}
	for _, query := range []string{
		"SELECT 'row ' || id || ' ' || account || ' ' || version || ' ' || at FROM postings ORDER BY seq",
		"SELECT 'effect ' || event || ' ' || account || ' ' || digest || ' ' || at FROM effects ORDER BY seq",
		"SELECT 'follow-on ' || receipt || ' ' || account || ' ' || digest || ' ' || at FROM effects WHERE receipt <> '' ORDER BY seq",
		"SELECT 'follow-on ' || event || ' ' || account || ' ' || digest || ' ' || at FROM notices ORDER BY seq",
		"SELECT 'cancel ' || posting || ' ' || answer || ' ' || at FROM cancels ORDER BY seq",
		"SELECT 'follow-on-effect ' || event || ' ' || account || ' ' || digest || ' ' || at FROM audits ORDER BY seq",
		"SELECT 'step ' || posting || ' ' || step || ' ' || at FROM steps ORDER BY seq",
		`SELECT 'outcome ' || replace(args, '"', '') || ' ' || coalesce(outcome, 'unfinished') FROM millrace_runs ORDER BY seq`,
	} {
		lines, err := r.db.lines(ctx, query)
		if err != nil {
			return nil, err
		}
		fmt.Fprintln(&history, strings.Join(lines, "\n"))
	}
	if len(r.strikes) > 0 {
		fmt.Fprintln(&history, "struck", r.firstStruck().UnixMilli())
	}
	for _, healed := range r.heals {
		fmt.Fprintln(&history, "healed", healed.UnixMilli())
	}
	history.Write(r.noted)
	err := errors.Join(r.kafka.copyRecords(ctx, postings(), &history), r.kafka.copyRecords(ctx, receipts(), &history))
	return history.Bytes(), err
}

func isHistory(line string) bool {
	kind, _, _ := strings.Cut(line, " ")
	return kind == "begin" || kind == "end" || kind == "deadline" || kind == "pause"
}

// note adds lines to the history.
func (r *run) note(lines []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.noted = append(r.noted, lines...)
}

func (k *kafka) copyRecords(ctx context.Context, of stream, history *bytes.Buffer) error {
	return k.ask(func(client sarama.Client, _ sarama.ClusterAdmin) error {
		all, err := client.Partitions(of.topic)
		for _, partition := range all {
			err = errors.Join(err, copyPartition(ctx, client, of, partition, history))
		}
		return err
	})
}

func copyPartition(ctx context.Context, client sarama.Client, of stream, partition int32, history *bytes.Buffer) error {
	oldest, oldestErr := client.GetOffset(of.topic, partition, sarama.OffsetOldest)
	end, endErr := client.GetOffset(of.topic, partition, sarama.OffsetNewest)
	source, err := sarama.NewConsumerFromClient(client)
	if err := errors.Join(oldestErr, endErr, err); err != nil || oldest == end {
		return err
	}
	reader, err := source.ConsumePartition(of.topic, partition, oldest)
	if err != nil {
		return err
	}
	defer reader.AsyncClose()
	for next := oldest; next < end; {
		select {
		case m, open := <-reader.Messages():
			if !open {
				return fmt.Errorf("partition %d was truncated", partition)
			}
			fmt.Fprintf(history, "%s %s %s %08x %d %d\n", of.line, eventID(m), m.Key, crc32.ChecksumIEEE(m.Value), partition, m.Timestamp.UnixMilli())
			next = m.Offset + 1
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func eventID(m *sarama.ConsumerMessage) string {
	for _, header := range m.Headers {
		if string(header.Key) == "_watermill_message_uuid" {
			return string(header.Value)
		}
	}
	return "none"
}

// saveLogs keeps what each process printed, less its part of the history.
func (r *run) saveLogs() error {
	var logs bytes.Buffer
	for _, m := range r.fleet.everyLife() {
		fmt.Fprintf(&logs, "== %s, process %d\n", m, m.PID())
		for line := range strings.Lines(m.Output()) {
			if !isHistory(line) && !strings.HasPrefix(line, "usage ") {
				logs.WriteString(line)
			}
		}
	}
	return os.WriteFile(filepath.Join(r.out, "processes.log"), logs.Bytes(), 0o600)
}
