-- The one writer has every counter.
SELECT $1, $2
