-- Each leased head and the rows behind it, as on PostgreSQL.
SELECT chain.head, e.seq, e.id, e.topic, e.aggregate_key, e.type, e.position, e.headers,
    length(e.payload), CASE WHEN length(e.payload) <= $4 THEN e.payload END,
    CAST(round(unixepoch(e.created_at, 'subsec') * 1000) AS INTEGER) * 1000, e.attempts, coalesce(e.error_class, ''),
    CASE WHEN e.seq = chain.head THEN (SELECT id FROM millrace_identity) END,
    CASE WHEN e.seq = chain.head THEN (SELECT placement FROM millrace_topics WHERE topic = e.topic) END,
    {{template "previous_position.sql"}},
    CAST(round(unixepoch(coalesce(e.numbered_at, min(e.created_at, (SELECT numbered_since FROM millrace_identity)), e.created_at), 'subsec') * 1000) AS INTEGER)
        * iif(e.numbered_at IS NULL, -1000, 1000),
    e.replayed_at IS NOT NULL, {{template "fingerprint.sql" "e."}}
FROM (
    SELECT head.seq AS head, head.attempts, behind.seq,
        sum(behind.size) OVER (PARTITION BY head.seq ORDER BY behind.position) AS bytes
    FROM millrace_outbox head CROSS JOIN millrace_outbox behind ON behind.seq IN (
        SELECT seq FROM millrace_outbox
        WHERE lane = head.lane AND position >= head.position AND sent_at IS NULL AND skipped_at IS NULL
        ORDER BY position LIMIT $2)
    WHERE head.seq {{among "$1"}} AND head.locked_by = $5
) chain CROSS JOIN millrace_outbox e ON e.seq = chain.seq
WHERE e.seq = chain.head OR (chain.attempts = 0 AND chain.bytes <= $3)
