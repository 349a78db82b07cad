-- The count of rows is that of the last statement.
UPDATE millrace_inbox SET received_at = max(received_at, {{now}}, $3)
WHERE event_hash IN (SELECT event_hash FROM millrace_parked WHERE seq {{among "$1"}});
UPDATE millrace_parked SET is_head = true WHERE seq IN (
    SELECT (SELECT seq FROM millrace_parked WHERE aggregate_hash = gone.aggregate_hash AND seq > gone.last AND skipped_at IS NULL ORDER BY seq LIMIT 1)
    FROM (SELECT aggregate_hash, max(seq) AS last FROM millrace_parked WHERE seq {{among "$1"}} GROUP BY +aggregate_hash) AS gone);
DELETE FROM millrace_parked WHERE seq {{among "$1"}}
