package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/millrace/millrace/internal/testkit/proctest"
)

// programs are the executables that contenders run.
type programs struct {
	self, millrace string
	root           string          // of this module
	built          map[string]bool // by path
	profileDir     string          // if set, Millrace runs under the profiler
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
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/millrace/millrace").CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("find Millrace's module: %w\n%s", err, root)
	}
	dir, err := proctest.NewScratchDir("millrace-bench-")
	if err != nil {
		return nil, err
	}
	p := &programs{self: self, root: strings.TrimSpace(string(root)), built: map[string]bool{}, profileDir: profileDir, dir: dir}
	if p.millrace, err = p.build(ctx, p.root, "millrace", "./cmd/millrace"); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// build compiles a program with the module in tree, the first time that its name is asked for.
func (p *programs) build(ctx context.Context, tree, name string, sources ...string) (path string, err error) {
	if path = filepath.Join(p.dir.Path, name); p.built[path] {
		return path, nil
	}
	build := exec.CommandContext(ctx, "go", append([]string{"build", "-ldflags=-w", "-o", path}, sources...)...)
	build.Dir, build.Env = tree, append(os.Environ(), "GOWORK=off")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", name, err, output)
	}
	p.built[path] = true
	return path, nil
}

// own builds the program in a directory of bench, against this tree or the release.
func (p *programs) own(ctx context.Context, name string, released bool) (string, error) {
	files, err := filepath.Glob(filepath.Join(p.root, "bench", name, "*.go"))
	if err != nil {
		return "", err
	}
	if released {
		return p.released(ctx, name, files...)
	}
	return p.build(ctx, p.root, name, files...)
}

func (p *programs) role(name string, args ...string) []string {
	return append([]string{p.self, roleArgument, name}, args...)
}

func (p *programs) Close() error { return p.dir.Remove() }
