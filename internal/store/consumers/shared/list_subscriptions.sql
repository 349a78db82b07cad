-- A heartbeat from the future was written while the database's clock was fast, and proves nothing.
-- An error is written just before its replica's heartbeat, so a replica counts as failing until it has spoken since.
SELECT s.consumer, s.topic, s.group_id, s.paused_at, s.unfinished_reset, s.lag, s.oldest_at, s.never_written, s.measured_at,
    s.last_error, s.last_error_at, s.seen_at, {{now}}, s.allows_gaps,
    count(r.replica), count(CASE r.state WHEN 'consuming' THEN 1 END), count(CASE r.state WHEN 'joining' THEN 1 END),
    count(CASE r.state WHEN 'paused' THEN 1 END),
    count(CASE WHEN coalesce(r.failing, r.state = 'waiting') OR (r.seen_at < s.last_error_at AND s.last_error_at <= {{now}}) THEN 1 END),
    count(CASE WHEN r.cut_off THEN 1 END),
    coalesce((SELECT p.last_error FROM millrace_parked p
        WHERE p.consumer = s.consumer AND p.topic = s.topic AND p.is_head AND p.hold IS NULL AND p.last_error IS NOT NULL
        ORDER BY p.tried_at DESC NULLS LAST LIMIT 1), '')
FROM millrace_subscriptions s
LEFT JOIN millrace_replicas r ON r.consumer = s.consumer AND r.topic = s.topic AND r.seen_at BETWEEN {{before "$1"}} AND {{after "$1"}}
GROUP BY s.consumer, s.topic ORDER BY s.consumer, s.topic
