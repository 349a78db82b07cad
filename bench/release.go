package main

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/internal/testkit/release"
)

const releaseName = "release"

// released builds a program with the release's module. The sources are a package of the release,
// such as "./cmd/millrace", or the absolute paths of a program's files.
func (p *programs) released(ctx context.Context, name string, sources ...string) (string, error) {
	tree, err := release.Tree(ctx, p.root)
	if err != nil {
		return "", fmt.Errorf("get the release: %w", err)
	}
	return p.build(ctx, tree, name+"-"+releaseName, sources...)
}

// releasedForward is the release's `millrace forward`. This tree makes its outbox and commits its events.
func releasedForward() contender {
	var program string
	c := contender{name: releaseName, load: loadMillrace, writer: millraceWriter}
	c.build = func(ctx context.Context, p *programs) (err error) {
		program, err = p.released(ctx, "millrace", "./cmd/millrace")
		return err
	}
	c.command = func(t *trial, instance int) ([]string, error) {
		config, err := writeConfig(t, instance, t.kafka.addrs, "")
		return []string{program, "forward", "--config", config}, err
	}
	return c
}
