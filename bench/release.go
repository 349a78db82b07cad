package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	releaseName   = "release"
	releaseCommit = "f19d0fe555cce6e1b87b366c6f8ef2ede5859469"
)

// released builds a program with the release's module. The sources are a package of the release,
// such as "./cmd/millrace", or the absolute paths of a program's files.
func (p *programs) released(ctx context.Context, name string, sources ...string) (string, error) {
	tree, err := releaseTree(ctx, p.root)
	if err != nil {
		return "", fmt.Errorf("get the release: %w", err)
	}
	return p.build(ctx, tree, name+"-"+releaseName, sources...)
}

// releaseTree returns a directory that holds the release. The compatibility tests use the same
// one, and its path never changes, so Go's build cache serves both.
func releaseTree(ctx context.Context, clone string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	tree := filepath.Join(cache, "millrace", "release-"+releaseCommit)
	if _, err := os.Stat(tree); err == nil {
		return tree, nil
	}
	var complaint bytes.Buffer
	export := exec.CommandContext(ctx, "git", "archive", releaseCommit)
	export.Dir, export.Stderr = clone, &complaint
	archive, err := export.Output()
	if err != nil {
		return "", fmt.Errorf("this needs a Git clone that has commit %s; in a shallow one, run `git fetch --unshallow`: %w\n%s", releaseCommit, err, &complaint)
	}
	if err := os.MkdirAll(filepath.Dir(tree), 0o750); err != nil {
		return "", err
	}
	partial, err := os.MkdirTemp(filepath.Dir(tree), "partial-release-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(partial) }() // It is gone unless a step failed.
	unpack := exec.CommandContext(ctx, "tar", "-xf", "-", "-C", partial)
	unpack.Stdin = bytes.NewReader(archive)
	if output, err := unpack.CombinedOutput(); err != nil {
		return "", fmt.Errorf("tar: %w\n%s", err, output)
	}
	return tree, os.Rename(partial, tree)
}
