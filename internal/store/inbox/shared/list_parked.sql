-- $5 is a state. An empty filter matches all. The order is each queue's own.
SELECT {{template "entry_columns.sql"}}
FROM millrace_parked
WHERE ($1 = '[]' OR event_id {{amongTexts "$1"}}) AND ($2 = '' OR consumer = $2) AND ($3 = '' OR topic = $3)
    AND (aggregate_key = $4 OR $4 IS NULL) AND ($7 = '[]' OR seq {{among "$7"}})
    AND ($8 = '' OR lower(last_error) LIKE lower($8) ESCAPE '!') AND seq > $9 {{narrowing}}
    AND CASE $5 WHEN 'parked' THEN skipped_at IS NULL WHEN 'blocked' THEN is_head WHEN 'skipped' THEN skipped_at IS NOT NULL
        WHEN 'waiting' THEN hold = 'gap' AND skipped_at IS NULL WHEN 'late' THEN hold = 'late' AND skipped_at IS NULL ELSE true END
ORDER BY seq LIMIT $6
