-- Heads that have waited for $4 seconds since they failed, and that nobody is trying.
SELECT {{template "queued_columns.sql"}} FROM millrace_parked p
WHERE consumer = $1 AND topic = $2 AND is_head AND tried_at <= {{before "$4"}}
ORDER BY tried_at NULLS FIRST LIMIT $3 {{skipLocked}}
