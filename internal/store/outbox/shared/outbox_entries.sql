{{/* The start of each list_outbox query. An empty filter matches all. $7 and up are the place of the row before the page. */ -}}
SELECT seq, id, topic, aggregate_key, type, position, size, created_at, sent_at, skipped_at, replayed_at,
    attempts, next_attempt_at, coalesce(last_error, '')
FROM millrace_outbox
WHERE ($1 = '[]' OR id {{amongTexts "$1"}}) AND ($2 = '' OR topic = $2) AND ($3 = '' OR aggregate_key = $3)
    AND ($5 = '[]' OR seq {{among "$5"}}) AND ($6 = '' OR lower(last_error) LIKE lower($6) ESCAPE '!') {{narrowing}}
