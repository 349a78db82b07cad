package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/millrace/millrace"
)

const (
	riverName = "river"
	// ownConnections is what a Millrace client opens beside its users' pool, which River gets too.
	ownConnections = 10
)

// byRiver has the program in bench/river time so many jobs, and check them.
func byRiver(about string, jobs int, flags ...string) entry {
	return entry{name: riverName, about: about, measure: func(ctx context.Context, t *trial) (sample, error) {
		program, err := t.programs.build(ctx, filepath.Join(t.programs.root, "bench", riverName), riverName, ".")
		if err != nil {
			return sample{}, err
		}
		if err := t.createDatabase(ctx, false); err != nil {
			return sample{}, err
		}
		connections := millrace.DefaultConfig().Database.MaxConnections + ownConnections
		river := exec.CommandContext(ctx, program,
			append([]string{"-url", t.url, "-connections", strconv.Itoa(connections), "-jobs", strconv.Itoa(jobs)}, flags...)...)
		river.Stderr = os.Stderr
		output, err := river.Output()
		if err != nil {
			return sample{}, fmt.Errorf("bench/river: %w", err)
		}
		nanoseconds, err := strconv.ParseInt(strings.TrimSpace(string(output)), 10, 64)
		return sample{events: jobs, elapsed: time.Duration(nanoseconds)}, err
	}}
}
