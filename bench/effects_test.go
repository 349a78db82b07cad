package main

import (
	"database/sql"
	"hash/crc32"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/testkit/dbtest"
)

func TestEffectsThatAreLostRepeatedReorderedOrChangedFailTheRun(t *testing.T) {
	db, err := sql.Open("postgres", dbtest.Postgres(t))
	require.NoError(t, err)
	defer db.Close()
	series := events{count: 4, aggregates: 2, bytes: 8}
	verify := func(written events, numbers ...int) error {
		_, err := db.Exec("DROP TABLE IF EXISTS effects; " + createEffects)
		require.NoError(t, err)
		for _, number := range numbers {
			e := written.at(number)
			_, err := db.Exec(`INSERT INTO effects (id, key, checksum) VALUES ($1, $2, $3)`, e.id, e.key, crc32.ChecksumIEEE(e.payload))
			require.NoError(t, err)
		}
		return effects{db: db}.verify(t.Context(), series)
	}
	require.NoError(t, verify(series, 1, 0, 2, 3))
	require.ErrorContains(t, verify(series, 0, 1, 2), "missing")
	require.ErrorContains(t, verify(series, 0, 1, 2, 2), "twice")
	require.ErrorContains(t, verify(series, 2, 1, 0, 3), "overtook")
	require.ErrorContains(t, verify(events{count: 4, aggregates: 2, bytes: 7}, 0, 1, 2, 3), "changed payload")
}
