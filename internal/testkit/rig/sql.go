package rig

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"
)

func (r *Rig) Exec(query string, args ...any) {
	r.T.Helper()
	_, err := r.DB().ExecContext(r.T.Context(), query, args...)
	require.NoError(r.T, err)
}

func (r *Rig) Column(query string, args ...any) (values []string) {
	r.T.Helper()
	rows, err := r.DB().QueryContext(r.T.Context(), query, args...)
	require.NoError(r.T, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		require.NoError(r.T, rows.Scan(&value))
		values = append(values, value)
	}
	require.NoError(r.T, rows.Err())
	return values
}

// Count counts the rows of "table WHERE condition".
func (r *Rig) Count(rows string, args ...any) (n int) {
	r.T.Helper()
	require.NoError(r.T, r.DB().QueryRowContext(r.T.Context(), "SELECT count(*) FROM "+rows, args...).Scan(&n))
	return n
}

func (r *Rig) AwaitCount(n int, rows string) {
	r.T.Helper()
	r.Await(fmt.Sprint(n, " rows in ", rows), func() bool { return r.Count(rows) == n })
}

func (r *Rig) AwaitAtLeast(n int, rows string) {
	r.T.Helper()
	r.Await(fmt.Sprint("at least ", n, " rows in ", rows), func() bool { return r.Count(rows) >= n })
}

// TimeIn is the SQL for the time that is d from now.
func TimeIn(d time.Duration) string {
	return time.Now().Add(d).UTC().Format("'2006-01-02T15:04:05.000Z'")
}
