package store_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/store"
	"github.com/millrace/millrace/internal/testkit/dbtest"
	"github.com/millrace/millrace/internal/testkit/storetest"
)

func TestEveryQueryNamesTheSchemaOfOurTables(t *testing.T) {
	t.Parallel()
	// CREATE INDEX takes the schema on only one of its two names. The other is quoted.
	noise, bare := regexp.MustCompile(`--.*|'[^']*'|(CONCURRENTLY|ON) "\w+"`), regexp.MustCompile(`(^|[^.])millrace_\w+([^.\w]|$)`)
	core, _ := filepath.Glob("*/*.sql")
	features, _ := filepath.Glob("*/*/*.sql")
	all := fstest.MapFS{}
	for _, path := range append(core, features...) {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		all[filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path)] = &fstest.MapFile{Data: text}
	}
	dbtest.Each(t, func(t *testing.T, url string) {
		queries, err := storetest.Migrated(t, url).Render(&store.Queries{Files: all})
		require.NoError(t, err)
		require.Contains(t, queries, "mark_sent")
		for name, query := range queries {
			assert.NotRegexp(t, bare, noise.ReplaceAllString(query, ""), name)
		}
	})
}
