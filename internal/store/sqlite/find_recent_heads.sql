-- The ready heads of the lanes in $2, and of those among the last $1 rows, as on PostgreSQL.
SELECT recent.lane, head.seq, head.size, true, 0
FROM (
    SELECT lane FROM millrace_outbox WHERE seq > (SELECT max(seq) FROM millrace_outbox) - $1 AND {{unsettled}}
    UNION SELECT value FROM json_each($2)
) recent CROSS JOIN millrace_outbox head ON head.seq = (
    SELECT seq FROM millrace_outbox WHERE lane = recent.lane AND sent_at IS NULL AND skipped_at IS NULL ORDER BY position LIMIT 1)
WHERE max(coalesce(head.locked_until, ''), coalesce(head.next_attempt_at, '')) <= {{now}}
