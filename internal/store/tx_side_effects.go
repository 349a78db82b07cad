package store

import (
	"context"
	"regexp"
	"strings"
)

// sideEffect is what a user's statement may do that matters to a transaction which several events share.
type sideEffect struct {
	// setsBy is the command or the name through which it may change a setting, if there is one.
	setsBy string
	// needsOutbox says that it may read, add to or undo what has been published.
	needsOutbox bool
}

// catalog knows which of the database's names have side effects. Statements are judged by their text, since
// PostgreSQL can neither list custom settings nor reset them without losing those of a user's session.
type catalog struct {
	version string
	// sets is true of a word that may change a setting, and false of one that only uses the outbox.
	sets map[string]bool
}

// currentCatalog reads the names again only if a definition has changed. SQLite's triggers can set nothing.
func (tx *Tx) currentCatalog(ctx context.Context) (*catalog, error) {
	if !tx.store.HasFunctions() {
		return &catalog{}, nil
	}
	version, _, err := First(ctx, tx, queries.Named("catalog_version"), Single[string])
	if known := tx.store.catalog.Load(); err != nil || known != nil && known.version == version {
		return known, err
	}
	type name struct {
		word string
		sets bool
	}
	c := &catalog{version: version, sets: map[string]bool{"savepoint": false, "set_config": true, "pg_settings": true}}
	err = Each(ctx, tx, queries.Named("read_side_effects"), func(n *name) []any { return []any{&n.word, &n.sets} },
		func(n *name) { c.sets[n.word] = c.sets[n.word] || n.sets })
	if err == nil {
		tx.store.catalog.Store(c)
	}
	return c, err
}

func (c *catalog) sideEffectOf(tokens *regexp.Regexp, query string) sideEffect {
	effect := sideEffect{setsBy: settingCommand(tokens, query)}
	words := strings.FieldsFunc(strings.ToLower(query), func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	for _, word := range append(words, "") {
		sets, listed := c.sets[word]
		if effect.needsOutbox = effect.needsOutbox || listed; sets && effect.setsBy == "" {
			if effect.setsBy = word; word == "" {
				effect.setsBy = "an operator, a cast or a name that is not in ASCII"
			}
		}
	}
	return effect
}

// settingCommand returns the first command in query that is not known to leave the session alone, or "".
func settingCommand(tokens *regexp.Regexp, query string) string {
	for starts := true; query != "" && (starts || strings.Contains(query, ";")); {
		var token string
		switch token, query = nextToken(tokens, query); token {
		case "":
		case ";":
			starts = true
		case "SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE", "WITH", "VALUES", "TABLE", "COPY", "CALL",
			"SAVEPOINT", "RELEASE", "ROLLBACK", "LOCK", "NOTIFY", "SHOW", "TRUNCATE":
			starts = false
		default:
			if starts {
				return token
			}
		}
	}
	return ""
}
