package schema

import "database/sql"

// Changed takes what ExecContext returns, and reports whether the statement touched a row.
// With ON CONFLICT DO NOTHING, that tells the first time from a repeat.
func Changed(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}
