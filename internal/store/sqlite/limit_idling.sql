-- SQLite has no server that could end a frozen process's transaction. This only takes its
-- write lock, which a deferred transaction could not wait for once it has read.
DELETE FROM millrace_parked WHERE false AND $1
