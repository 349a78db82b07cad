-- $6 says that the run's job has a failure hook, which a run that was enqueued without one then gets too.
UPDATE millrace_runs
SET outcome = CASE WHEN $3 = 'failed' AND cancelled_at IS NOT NULL THEN 'cancelled' ELSE $3 END,
    finished_at = {{greatest}}({{now}}, $9), failures = failures + $4, last_error = coalesce(nullif($5, ''), last_error),
    lease_token = NULL, locked_until = NULL,
    hook_due_at = CASE WHEN $6 AND hook_done_at IS NULL THEN {{after "$8"}} ELSE hook_due_at END,
    hook_error = nullif($7, ''), hook_tries = CASE WHEN $7 = '' THEN 0 ELSE 1 END
WHERE seq = $1 AND lease_token = $2
RETURNING outcome
