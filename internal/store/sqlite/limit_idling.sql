-- SQLite has no server that could end a frozen process's transaction.
SELECT $1
