-- Each part reads one end of an index, or an index that is small unless much has failed.
-- A pending event that is dated over a minute ahead may have waited for any time, and counts as
-- a day old. Its date is sent with it and may be the producer's own, so it is never rewritten.
SELECT {{now}},
    (SELECT CASE WHEN newest > {{after "60"}} AND oldest > {{before "86400"}} THEN {{before "86400"}} ELSE oldest END
        FROM ({{template "pending_ends.sql"}}) ends),
    (SELECT count(*) FROM millrace_outbox WHERE attempts > 0 AND sent_at IS NULL AND skipped_at IS NULL),
    (SELECT count(*) FROM millrace_parked WHERE is_head AND hold IS NULL),
    (SELECT count(*) FROM millrace_parked WHERE is_head AND hold = 'late'),
    -- An event that was published for a time already past is not late by that.
    -- Without the alias PostgreSQL names the result due_at, and sorts the whole table by it.
    (SELECT CASE WHEN created_at > due_at THEN created_at ELSE due_at END AS movable FROM millrace_delayed ORDER BY due_at, seq LIMIT 1)
