{{/* The first and the last date of the pending events. The order names both columns of the index, or PostgreSQL would sort the backlog. */ -}}
SELECT
    (SELECT coalesce(replayed_at, created_at) FROM millrace_outbox WHERE coalesce(sent_at, skipped_at) IS NULL
        ORDER BY coalesce(sent_at, skipped_at), coalesce(replayed_at, created_at) LIMIT 1) AS oldest,
    (SELECT coalesce(replayed_at, created_at) FROM millrace_outbox WHERE coalesce(sent_at, skipped_at) IS NULL
        ORDER BY coalesce(sent_at, skipped_at) DESC, coalesce(replayed_at, created_at) DESC LIMIT 1) AS newest
