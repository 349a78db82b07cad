UPDATE millrace_runs
SET outcome = $3, finished_at = {{now}}, failures = failures + $4, last_error = coalesce(nullif($5, ''), last_error),
    lease_token = NULL, locked_until = NULL
WHERE seq = $1 AND lease_token = $2
