-- Each part reads one end of an index, or an index that is small unless much has failed.
SELECT {{now}},
    (SELECT coalesce(replayed_at, created_at) FROM millrace_outbox WHERE coalesce(sent_at, skipped_at) IS NULL
        ORDER BY coalesce(sent_at, skipped_at), coalesce(replayed_at, created_at) LIMIT 1),
    (SELECT count(*) FROM millrace_outbox WHERE attempts > 0 AND sent_at IS NULL AND skipped_at IS NULL),
    (SELECT count(*) FROM millrace_parked WHERE is_head)
