package main

import (
	"context"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/rig"
)

// background is a command that runs until it is stopped, as by SIGTERM.
type background struct {
	t      *testing.T
	output *rig.LogBuffer
	ended  chan struct{}
	stop   func() (code int)
}

func inBackground(t *testing.T, args ...string) background {
	ctx, cancel := context.WithCancel(context.Background())
	b, code := background{t: t, output: &rig.LogBuffer{}, ended: make(chan struct{})}, 0
	go func() {
		defer close(b.ended)
		code = run(ctx, args, b.output, b.output)
	}()
	b.stop = sync.OnceValue(func() int {
		cancel()
		rig.Receive(t, b.ended)
		return code
	})
	t.Cleanup(func() { b.stop() })
	return b
}

// await returns the pattern's first group, once the command has printed it.
func (b background) await(pattern string) string {
	b.t.Helper()
	wanted, timeout := regexp.MustCompile(pattern), time.After(rig.Patience)
	for {
		if match := wanted.FindStringSubmatch(b.output.String()); match != nil {
			return match[1]
		}
		select {
		case <-time.After(5 * time.Millisecond):
			continue
		case <-b.ended:
		case <-timeout:
		}
		require.FailNow(b.t, "the command did not print "+pattern, b.output.String())
	}
}
