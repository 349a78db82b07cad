-- A peer may have tried the head since due_parked saw it, or be trying it now.
SELECT seq, event_hash, raw_id, aggregate_key, headers, payload IS NULL, payload, attempts
FROM millrace_parked
WHERE seq = (SELECT seq FROM millrace_parked WHERE aggregate_hash = $1 AND skipped_at IS NULL ORDER BY aggregate_hash, seq LIMIT 1)
    AND is_head AND (tried_at IS NULL OR (CAST($2 AS double precision) > 0 AND tried_at <= {{before "$2"}}))
{{skipLocked}}
