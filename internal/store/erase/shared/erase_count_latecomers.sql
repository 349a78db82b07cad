-- What was first published, or was settled, behind the statement that would have erased it.
SELECT (SELECT count(*) FROM millrace_aggregates WHERE aggregate_key = $1 AND $2 IN ('', topic))
    + (SELECT count(*) FROM millrace_outbox WHERE (sent_at IS NOT NULL OR skipped_at IS NOT NULL)
        AND aggregate_key <> '' AND {{template "is_sought_key.sql" "aggregate_key"}} AND $2 IN ('', topic))
