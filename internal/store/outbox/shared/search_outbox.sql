-- $1 is a key or an id. Each branch has an index of its own.
SELECT seq, id, topic, aggregate_key, type, position, size, created_at, sent_at, skipped_at, replayed_at,
    attempts, next_attempt_at, coalesce(last_error, '')
FROM millrace_outbox WHERE seq {{inRows}}
    SELECT seq FROM millrace_outbox WHERE sent_at IS NULL AND skipped_at IS NULL AND (aggregate_key = $1 OR id = $1)
    UNION ALL
    SELECT seq FROM millrace_outbox WHERE (sent_at IS NOT NULL OR skipped_at IS NOT NULL) AND {{template "indexed_id.sql"}} = $1
    UNION ALL
    SELECT seq FROM (SELECT seq FROM millrace_outbox
        WHERE (sent_at IS NOT NULL OR skipped_at IS NOT NULL) AND aggregate_key <> '' AND {{template "is_sought_key.sql" "aggregate_key"}}
        ORDER BY seq DESC LIMIT $2) settled
{{endRows}}
ORDER BY seq DESC LIMIT $2
