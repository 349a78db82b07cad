package millracetest

import (
	_ "embed" // for the triggers
	"regexp"
	"strings"
)

var (
	//go:embed repeat_runs_sqlite.sql
	repeatRunsOnSQLite string
	//go:embed repeat_runs_postgres.sql
	repeatRunsOnPostgres string
)

// The queries write {now} for the database's clock, and {time + seconds} or {time - seconds}.
var movedTime = regexp.MustCompile(`\{(\w+|\{now\}) ([+-]) (\$?\d+)\}`)

// dialect is what differs between the databases.
type dialect struct {
	now        string
	moved      string // replaces movedTime
	repeatRuns string
}

func sqliteDialect() dialect {
	const format = "strftime('%Y-%m-%dT%H:%M:%fZ', "
	return dialect{now: format + "'now')", moved: format + "$1, printf('%.3f seconds', $2$3))", repeatRuns: repeatRunsOnSQLite}
}

func postgresDialect() dialect {
	return dialect{now: "statement_timestamp()", moved: "($1 $2 make_interval(secs => $3))", repeatRuns: repeatRunsOnPostgres}
}

func (d dialect) render(query string) string {
	return strings.ReplaceAll(movedTime.ReplaceAllString(query, d.moved), "{now}", d.now)
}
