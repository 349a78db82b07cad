// Package release unpacks the released commit, for programs that run beside this tree's.
package release

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const commit = "e75fd94a68314761f5751a9ef52c509ccd53c18e"

// Tree returns a directory that holds the release, given the root of a Git clone. Its path never
// changes, so Go's build cache serves it; -trimpath would too, but compile every dependency again.
func Tree(ctx context.Context, clone string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	tree := filepath.Join(cache, "millrace", "release-"+commit)
	if exists(tree) {
		return tree, nil
	}
	return tree, unpack(ctx, clone, tree)
}

func unpack(ctx context.Context, clone, tree string) error {
	var complaint bytes.Buffer
	export := exec.CommandContext(ctx, "git", "archive", commit)
	export.Dir, export.Stderr = clone, &complaint
	archive, err := export.Output()
	if err != nil {
		return fmt.Errorf("this needs a Git clone that has commit %s; in a shallow one, run `git fetch --unshallow`: %w\n%s", commit, err, &complaint)
	}
	if err := os.MkdirAll(filepath.Dir(tree), 0o750); err != nil {
		return err
	}
	partial, err := os.MkdirTemp(filepath.Dir(tree), "partial-release-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(partial) }() // It is gone unless a step failed.
	tar := exec.CommandContext(ctx, "tar", "-xf", "-", "-C", partial)
	tar.Stdin = bytes.NewReader(archive)
	if output, err := tar.CombinedOutput(); err != nil {
		return fmt.Errorf("tar: %w\n%s", err, output)
	}
	if err := os.Rename(partial, tree); err != nil && !exists(tree) { // Another process may have been first.
		return err
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
