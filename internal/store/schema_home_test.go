package store

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryQueryNamesTheSchemaOfOurTables(t *testing.T) {
	onEachOutbox(t, func(t *testing.T, o outbox) {
		// CREATE INDEX takes the schema on only one of its two names. The other is quoted.
		noise, bare := regexp.MustCompile(`--.*|'[^']*'|(CONCURRENTLY|ON) "\w+"`), regexp.MustCompile(`(^|[^.])millrace_\w+([^.\w]|$)`)
		for name, query := range o.home.Load().queries {
			assert.NotRegexp(t, bare, noise.ReplaceAllString(query, ""), name)
		}
	})
}
