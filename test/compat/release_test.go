package compat_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// release is the commit that this tree must be able to work beside.
const release = "f19d0fe555cce6e1b87b366c6f8ef2ede5859469"

// buildAgainstRelease compiles a program of one file with the release's module, and returns its path.
func buildAgainstRelease(t *testing.T, file string) string {
	t.Helper()
	source, err := filepath.Abs(file)
	require.NoError(t, err)
	program := filepath.Join(t.TempDir(), "released")
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-w", "-o", program, source)
	build.Dir, build.Env = releaseTree(t), append(os.Environ(), "GOWORK=off")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "build %s against the release:\n%s", file, output)
	return program
}

// releaseTree returns a directory that holds the release. Its path never changes, so Go's build
// cache serves it; -trimpath would do that too, but compile every dependency a second time.
func releaseTree(t *testing.T) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	tree := filepath.Join(cache, "millrace", "release-"+release)
	if _, err := os.Stat(tree); err == nil {
		return tree
	}

	var complaint bytes.Buffer
	export := exec.CommandContext(t.Context(), "git", "archive", release)
	export.Dir, export.Stderr = "../..", &complaint // in a subdirectory, Git exports only that
	archive, err := export.Output()
	require.NoError(t, err, "this test needs a Git clone that has the released commit %s; "+
		"in a shallow one, run `git fetch --unshallow`\n%s", release, &complaint)

	require.NoError(t, os.MkdirAll(filepath.Dir(tree), 0o750))
	partial, err := os.MkdirTemp(filepath.Dir(tree), "partial-release-")
	require.NoError(t, err)
	defer func() { require.NoError(t, os.RemoveAll(partial)) }()
	unpack := exec.CommandContext(t.Context(), "tar", "-xf", "-", "-C", partial)
	unpack.Stdin = bytes.NewReader(archive)
	output, err := unpack.CombinedOutput()
	require.NoError(t, err, "%s", output)
	if err := os.Rename(partial, tree); err != nil {
		require.DirExists(t, tree, "%v", err) // another test binary may have been first
	}
	return tree
}
