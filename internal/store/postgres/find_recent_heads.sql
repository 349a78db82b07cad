-- The ready heads of the lanes in $2, and of those among the last $1 rows. Unlike find_heads, it
-- meets neither blocked heads elsewhere nor most dead index entries that an old snapshot keeps.
WITH newest AS MATERIALIZED (SELECT last_value AS seq FROM millrace_outbox_seq)
SELECT recent.lane, head.seq, head.size, true, 0
FROM (
    SELECT lane FROM millrace_outbox
    WHERE seq > (SELECT seq - $1 FROM newest) AND seq <= (SELECT seq FROM newest) AND {{unsettled}}
    UNION SELECT jsonb_array_elements_text($2::jsonb)::bigint
) recent, LATERAL (
    SELECT seq, size, greatest(locked_until, next_attempt_at) AS held FROM millrace_outbox
    WHERE lane = recent.lane AND sent_at IS NULL AND skipped_at IS NULL ORDER BY position LIMIT 1
) head
WHERE head.held IS NULL OR head.held <= {{now}}
