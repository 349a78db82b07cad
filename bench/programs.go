package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/millrace/millrace/internal/testkit/proctest"
)

// programs are the executables that contenders run.
type programs struct {
	self, millrace string
	profileDir     string // if set, Millrace runs under the profiler
	dir            *proctest.ScratchDir
}

func buildPrograms(ctx context.Context, profileDir string) (*programs, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if profileDir != "" {
		if err := os.MkdirAll(profileDir, 0o750); err != nil {
			return nil, fmt.Errorf("-cpuprofile: %w", err)
		}
	}
	dir, err := proctest.NewScratchDir("millrace-bench-")
	if err != nil {
		return nil, err
	}
	p := &programs{self: self, millrace: filepath.Join(dir.Path, "millrace"), profileDir: profileDir, dir: dir}
	build := exec.CommandContext(ctx, "go", "build", "-ldflags=-w", "-o", p.millrace, "github.com/millrace/millrace/cmd/millrace")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, errors.Join(fmt.Errorf("build millrace: %w\n%s", err, output), p.Close())
	}
	return p, nil
}

func (p *programs) role(name string, args ...string) []string {
	return append([]string{p.self, roleArgument, name}, args...)
}

func (p *programs) Close() error { return p.dir.Remove() }
