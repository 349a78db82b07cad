{{/* The first and the last date of the pending events. The order leaves out the index's first column, or SQLite would sort the backlog. */ -}}
SELECT
    (SELECT coalesce(replayed_at, created_at) FROM millrace_outbox WHERE coalesce(sent_at, skipped_at) IS NULL
        ORDER BY coalesce(replayed_at, created_at) LIMIT 1) AS oldest,
    (SELECT coalesce(replayed_at, created_at) FROM millrace_outbox WHERE coalesce(sent_at, skipped_at) IS NULL
        ORDER BY coalesce(replayed_at, created_at) DESC LIMIT 1) AS newest
