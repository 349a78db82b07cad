-- Heads that were never tried, or that an operator wants tried, and that nobody is trying.
SELECT {{template "queued_columns.sql"}} FROM millrace_parked p
WHERE consumer = $1 AND topic = $2 AND is_head AND tried_at IS NULL AND hold IS NULL
ORDER BY seq LIMIT $3 {{skipLocked}}
