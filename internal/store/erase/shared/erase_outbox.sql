-- It waits for a replay that has one of these rows, and then leaves that row, which is pending.
DELETE FROM millrace_outbox WHERE (sent_at IS NOT NULL OR skipped_at IS NOT NULL)
    AND aggregate_key <> '' AND {{template "is_sought_key.sql" "aggregate_key"}} AND $2 IN ('', topic)
