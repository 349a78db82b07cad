package store

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var (
	harmless = []string{
		"", "SELECT 'commit; rollback'", `SELECT 1 AS "; commit"`, "SELECT 1 -- ; COMMIT\n", "SELECT /* ; COMMIT */ 1", "SELECT 'it''s; end'",
		"SELECT CASE WHEN true THEN 1 END", "ROLLBACK TO s", "rollback transaction to savepoint s", "SAVEPOINT s", "UPDATE committed SET ended = 1",
		`SELECT '\'`,
	}
	harmlessOnPostgres = []string{
		"DO $$ BEGIN PERFORM 1; END $$", "DO $a$ BEGIN PERFORM '$$'; END $a$", `SELECT E'\'; COMMIT'`, "SELECT /* /* */ ; COMMIT */ 1", "SELECT $1, a$b$",
		"PREPARE transactions AS SELECT 1", "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END",
		"CREATE PROCEDURE p() BEGIN ATOMIC END", "CREATE TRIGGER t AFTER INSERT ON a EXECUTE FUNCTION f()",
	}
	harmlessOnSQLite = []string{
		"SELECT 1 AS [; end]", "SELECT 1 AS `; end`", "SELECT /* /* */ 1",
		"CREATE TRIGGER t AFTER INSERT ON a BEGIN SELECT CASE WHEN true THEN 1 END; SELECT 2; END",
	}
	enders = map[string]string{
		"COMMIT": "COMMIT", "\n commit and chain": "COMMIT", "-- why\nEnd": "END", "/**/ABORT": "ABORT", "ROLLBACK WORK": "ROLLBACK",
		"PREPARE TRANSACTION 'x'": "PREPARE TRANSACTION",
	}
)

func TestAStatementThatEndsTheTransactionIsFoundAmongAnyOthers(t *testing.T) {
	for tokens, own := range map[*regexp.Regexp][]string{postgresToken: harmlessOnPostgres, sqliteToken: harmlessOnSQLite} {
		rapid.Check(t, func(t *rapid.T) {
			some := rapid.SliceOfN(rapid.SampledFrom(append(own, harmless...)), 0, 4)
			before, after := some.Draw(t, "before"), some.Draw(t, "after")
			require.Empty(t, transactionEnder(tokens, strings.Join(append(before, after...), ";")))
			for statement, command := range enders {
				require.Equal(t, command, transactionEnder(tokens, strings.Join(append(append(before, statement), after...), ";")))
			}
		})
	}
}
