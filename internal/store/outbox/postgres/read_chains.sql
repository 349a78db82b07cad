-- Each head that the token $5 holds, and behind it up to $2 rows and $3 bytes. A head that has failed goes
-- alone, and a payload over $4 bytes stays unread, since it cannot be sent. What holds for a whole chain is
-- looked up once, and returned with its head.
SELECT head.seq, e.seq, e.id, CASE WHEN e.seq = head.seq THEN head.topic END, CASE WHEN e.seq = head.seq THEN head.aggregate_key END,
    e.type, e.position, e.headers::text,
    octet_length(e.payload), CASE WHEN octet_length(e.payload) <= $4 THEN e.payload END,
    (extract(epoch FROM e.created_at) * 1000000)::bigint, e.attempts, coalesce(e.error_class, ''),
    CASE WHEN e.seq = head.seq THEN (SELECT id FROM millrace_identity WHERE only_row) END,
    CASE WHEN e.seq = head.seq AND head.aggregate_key <> '' THEN (SELECT placement FROM millrace_topics WHERE topic = head.topic) END,
    CASE WHEN head.has_skips THEN {{template "previous_position.sql"}} ELSE e.position - 1 END,
    (coalesce(date_part('epoch', e.numbered_at), -date_part('epoch', least(e.created_at, (SELECT numbered_since FROM millrace_identity WHERE only_row)))) * 1000000)::bigint,
    e.replayed_at IS NOT NULL, {{template "fingerprint.sql" "e."}}
FROM (
    SELECT seq, lane, position, attempts, topic, aggregate_key,
        (SELECT true FROM millrace_skips WHERE lane = leased.lane AND position >= leased.position - 1 LIMIT 1) AS has_skips
    FROM millrace_outbox leased WHERE seq {{among "$1"}} AND locked_by = $5 OFFSET 0
) head, LATERAL (
    SELECT *, sum(size) OVER (ORDER BY position ROWS UNBOUNDED PRECEDING) AS bytes
    FROM (
        SELECT seq, lane, id, type, position, headers, payload, size, created_at, numbered_at, replayed_at, attempts, error_class
        FROM millrace_outbox
        WHERE lane = head.lane AND position >= head.position AND sent_at IS NULL AND skipped_at IS NULL
        ORDER BY position LIMIT $2
    ) chain
) e
WHERE e.seq = head.seq OR (head.attempts = 0 AND e.bytes <= $3)
