package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/rig"
)

// site is a service's file and database, as an operator has them.
type site struct {
	t    *testing.T
	file string
}

type outcome struct {
	code           int
	stdout, stderr string
}

func newSite(t *testing.T, url, moreYAML string) site {
	t.Helper()
	s := site{t: t, file: filepath.Join(t.TempDir(), "service.yaml")}
	require.NoError(t, os.WriteFile(s.file, fmt.Appendf(nil, "service: lending\ndatabase:\n  url: %s\n%s", url, moreYAML), 0o600))
	return s
}

// onBoth runs test on a migrated site of each database.
func onBoth(t *testing.T, moreYAML string, test func(*testing.T, site)) {
	t.Helper()
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		s := newSite(t, url, moreYAML)
		s.must("migrate")
		test(t, s)
	})
}

func invoke(ctx context.Context, args ...string) outcome {
	var stdout, stderr strings.Builder
	code := run(ctx, args, &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

func (s site) run(args ...string) outcome {
	return invoke(s.t.Context(), append(args, "--config", s.file)...)
}

func (s site) must(args ...string) string {
	s.t.Helper()
	result := s.run(args...)
	require.Zero(s.t, result.code, result.stderr)
	return result.stdout
}

func (s site) client() *rig.Rig {
	s.t.Helper()
	return rig.Load(s.t, s.file)
}

func (s site) exec(query string, args ...any) {
	s.t.Helper()
	s.client().Exec(query, args...)
}
