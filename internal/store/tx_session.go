package store

import (
	"regexp"
	"slices"
	"strings"
)

var (
	settingStatement = regexp.MustCompile(`(?:^|;)\s*(?:re)?set\b\s*(\w*)`)
	settingCall      = regexp.MustCompile(`\bset_config"?\s*\(`)
	localArgument    = regexp.MustCompile(`[,=>]\s*true\s*$`)
	settingUpdate    = regexp.MustCompile(`\bupdate\s+(pg_catalog\.)?pg_settings\b`)
	anonymousBlock   = regexp.MustCompile(`(^|;)\s*do\b`)
	blockEdge        = regexp.MustCompile(`(?i)\$\w*\$|\b(begin|then|else|loop)\b`)
)

// watchSession notes a user's statement whose setting may outlast the commit. It asks the database nothing,
// and so knows of functions only what the last batch found.
func (tx *Tx) watchSession(query string) {
	if tx.bound() || !tx.store.HasFunctions() {
		return
	}
	direct, byFunction := maySet(query), tx.store.catalog.Load().changesSession(query)
	if direct || byFunction {
		tx.keepsPrepared.Store(false) // the same text may now mean another tenant's tables, with other types
	}
	if byFunction || direct && changesSession(query) {
		tx.sessionChanged.Store(true)
	}
}

func (c *catalog) changesSession(query string) bool {
	return c != nil && c.reachesSession &&
		slices.ContainsFunc(namesIn(postgresToken, query), func(name string) bool { return c.names[name] == setsSession })
}

// maySet judges most statements by their first word, since finding their strings and comments takes longer.
func maySet(query string) bool {
	lower := strings.ToLower(query)
	return strings.Contains(lower, "set") &&
		(strings.Contains(lower, "set_config") || strings.Contains(lower, "pg_settings") || settingCommand(postgresToken, query) != "")
}

func changesSession(query string) bool {
	code := codeOf(postgresToken, query)
	if anonymousBlock.MatchString(code) {
		code += ";" + codeOf(postgresToken, blockEdge.ReplaceAllString(query, ";"))
	}
	for _, found := range settingStatement.FindAllStringSubmatch(code, -1) {
		if !slices.Contains([]string{"local", "constraints", "transaction"}, found[1]) {
			return true
		}
	}
	for _, at := range settingCall.FindAllStringIndex(code, -1) {
		if !localArgument.MatchString(untilClosed(code[at[1]:])) {
			return true
		}
	}
	return settingUpdate.MatchString(code)
}

// untilClosed returns code up to the parenthesis that closes one which came before it.
func untilClosed(code string) string {
	depth := 1
	for i, r := range code {
		switch r {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return code[:i]
			}
		}
	}
	return code
}
