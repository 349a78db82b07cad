-- Each part reads one end of an index, or an index that is small unless much has failed.
-- A pending event that is dated over a minute ahead may have waited for any time, and counts as
-- a day old. Its date is sent with it and may be the producer's own, so it is never rewritten.
SELECT {{now}},
    (SELECT min(since) FROM (
        SELECT (SELECT coalesce(replayed_at, created_at) FROM millrace_outbox WHERE coalesce(sent_at, skipped_at) IS NULL
            ORDER BY coalesce(sent_at, skipped_at), coalesce(replayed_at, created_at) LIMIT 1) AS since
        UNION ALL
        SELECT {{before "86400"}} WHERE {{after "60"}} < (
            SELECT coalesce(replayed_at, created_at) FROM millrace_outbox WHERE coalesce(sent_at, skipped_at) IS NULL
            ORDER BY coalesce(sent_at, skipped_at) DESC, coalesce(replayed_at, created_at) DESC LIMIT 1)
    ) ends),
    (SELECT count(*) FROM millrace_outbox WHERE attempts > 0 AND sent_at IS NULL AND skipped_at IS NULL),
    (SELECT count(*) FROM millrace_parked WHERE is_head)
