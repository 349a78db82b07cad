package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/millrace/millrace/internal/proctest"
)

const chaosPackages = "github.com/millrace/millrace/chaos/"

type programs struct {
	role, checker string
	dir           *proctest.ScratchDir
}

func buildPrograms(ctx context.Context) (programs, error) {
	dir, err := proctest.NewScratchDir("millrace-chaos-")
	if err != nil {
		return programs{}, err
	}
	build := exec.CommandContext(ctx, "go", "build", "-ldflags=-w", "-o", dir.Path, chaosPackages+"role", chaosPackages+"checker")
	if output, err := build.CombinedOutput(); err != nil {
		return programs{}, errors.Join(fmt.Errorf("build the roles and the checker: %w\n%s", err, output), dir.Remove())
	}
	return programs{role: filepath.Join(dir.Path, "role"), checker: filepath.Join(dir.Path, "checker"), dir: dir}, nil
}
