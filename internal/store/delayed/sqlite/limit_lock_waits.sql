-- The one writer waits for no row.
SELECT $1
