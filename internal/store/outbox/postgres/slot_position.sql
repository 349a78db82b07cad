-- A slot that is still being created has no position.
SELECT (confirmed_flush_lsn - '0/0')::bigint FROM pg_replication_slots
WHERE slot_name = $1 AND database = current_database() AND confirmed_flush_lsn IS NOT NULL
