package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/millrace/millrace/internal/testkit/proctest"
)

const module = "github.com/millrace/millrace/"

type programs struct {
	role, checker, millrace string
	dir                     *proctest.ScratchDir
}

func buildPrograms(ctx context.Context) (programs, error) {
	dir, err := proctest.NewScratchDir("millrace-chaos-")
	if err != nil {
		return programs{}, err
	}
	build := exec.CommandContext(ctx, "go", "build", "-ldflags=-w", "-o", dir.Path, module+"chaos/role", module+"chaos/checker", module+"cmd/millrace")
	if output, err := build.CombinedOutput(); err != nil {
		return programs{}, errors.Join(fmt.Errorf("build the programs: %w\n%s", err, output), dir.Remove())
	}
	path := func(name string) string { return filepath.Join(dir.Path, name) }
	return programs{role: path("role"), checker: path("checker"), millrace: path("millrace"), dir: dir}, nil
}
