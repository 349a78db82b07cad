-- With no wait, $5, the run keeps its place. A cancelled one stays due, for the next claim to finish.
UPDATE millrace_runs
SET failures = failures + $3, crashes = crashes + $6, outages = outages + $7, last_error = coalesce(nullif($4, ''), last_error),
    lease_token = NULL, locked_until = NULL,
    deferred_at = CASE WHEN $8 THEN coalesce(deferred_at, {{now}}) WHEN $3 = 0 THEN deferred_at END,
    due_at = CASE WHEN CAST($5 AS double precision) > 0 AND cancelled_at IS NULL THEN {{after "$5"}} ELSE due_at END
WHERE seq = $1 AND lease_token = $2
