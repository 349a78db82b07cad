package compat_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/release"
)

// buildAgainstRelease compiles a program of one file with the release's module, and returns its path.
func buildAgainstRelease(t *testing.T, file string) string {
	t.Helper()
	source, err := filepath.Abs(file)
	require.NoError(t, err)
	tree, err := release.Tree(t.Context(), "../..")
	require.NoError(t, err)
	program := filepath.Join(t.TempDir(), "released")
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-w", "-o", program, source)
	build.Dir, build.Env = tree, append(os.Environ(), "GOWORK=off")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "build %s against the release:\n%s", file, output)
	return program
}
