-- The ready heads of the lanes in $1, as on PostgreSQL. There are no dead index entries to avoid.
SELECT head.lane, head.seq, head.size, true, 0, 0, {{template "fingerprint.sql" "head."}}
FROM json_each($1) known CROSS JOIN millrace_outbox head ON head.seq = (
    SELECT seq FROM millrace_outbox
    WHERE lane = CAST(known.key AS INTEGER) AND sent_at IS NULL AND skipped_at IS NULL ORDER BY position LIMIT 1)
WHERE (head.position > known.value OR head.replayed_at IS NOT NULL)
    AND max(coalesce(head.locked_until, ''), coalesce(head.next_attempt_at, '')) <= {{now}}
