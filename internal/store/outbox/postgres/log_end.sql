-- Not pg_current_wal_lsn: an asynchronous commit is visible before it is written.
SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint
