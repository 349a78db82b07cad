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

// reach is the most that using a name may do. read_side_effects has the same numbers.
type reach int

const (
	usesOutbox reach = iota
	setsSetting
	setsSession
)

// catalog knows which of the database's names have side effects. Statements are judged by their text, since
// PostgreSQL can neither list custom settings nor reset them without losing those of a user's session.
type catalog struct {
	version string
	names   map[string]reach // as namesIn gives them
	// reachesSession spares lone transactions the search for names, where none would matter to them.
	reachesSession bool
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
		word  string
		reach reach
	}
	c := &catalog{version: version, names: map[string]reach{"savepoint": usesOutbox, "set_config": setsSetting, "pg_settings": setsSetting}}
	err = Each(ctx, tx, queries.Named("read_side_effects"), func(n *name) []any { return []any{&n.word, &n.reach} },
		func(n *name) {
			c.names[n.word] = max(c.names[n.word], n.reach)
			c.reachesSession = c.reachesSession || n.reach == setsSession
		})
	if err == nil {
		tx.store.catalog.Store(c)
	}
	return c, err
}

func (c *catalog) sideEffectOf(tokens *regexp.Regexp, query string) sideEffect {
	effect := sideEffect{setsBy: settingCommand(tokens, query)}
	for _, word := range namesIn(tokens, query) {
		reach, listed := c.names[word]
		if effect.needsOutbox = effect.needsOutbox || listed; reach >= setsSetting && effect.setsBy == "" {
			if effect.setsBy = strings.TrimSuffix(word, "("); word == "" {
				effect.setsBy = "an operator, a cast or a name that is not in ASCII"
			}
		}
	}
	return effect
}

var (
	// wordInUse also matches the signs of a call. PostgreSQL takes row.name for name(row).
	wordInUse = regexp.MustCompile(`(\.[\s"]*)?([a-z0-9_]+)("?\s*\()?`)
	// runsStrings matches the functions that run SQL which they are given as a string.
	runsStrings = regexp.MustCompile(`_to_xml|ts_stat|ts_rewrite|crosstab|connectby|xpath_table`)
)

// namesIn returns "" and the words of query. One that may be a call comes again, with a parenthesis after it.
func namesIn(tokens *regexp.Regexp, query string) (names []string) {
	code := codeOf(tokens, query)
	if runsStrings.MatchString(code) {
		code += " " + strings.ToLower(query)
	}
	for _, found := range wordInUse.FindAllStringSubmatch(code, -1) {
		if names = append(names, found[2]); found[0] != found[2] {
			names = append(names, found[2]+"(")
		}
	}
	return append(names, "")
}

// codeOf returns query in lower case, with a space for each comment and string. SQLite's strings can be names, and stay.
func codeOf(tokens *regexp.Regexp, query string) string {
	var code strings.Builder
	for tokens == postgresToken {
		at := tokens.FindStringIndex(query)
		if at == nil {
			break
		}
		word, rest := nextToken(tokens, query)
		if word != "" || query[at[0]] == '"' {
			code.WriteString(query[:at[1]])
		} else {
			code.WriteString(query[:at[0]] + " ")
		}
		query = rest
	}
	return strings.ToLower(code.String() + query)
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
