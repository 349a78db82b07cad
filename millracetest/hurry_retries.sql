-- A wait that a run chose with RetryAfter stays.
UPDATE millrace_runs SET due_at = {now}
WHERE outcome IS NULL AND last_error IS NOT NULL AND deferred_at IS NULL AND due_at > {now};
UPDATE millrace_runs SET hook_due_at = {now} WHERE hook_error IS NOT NULL AND hook_tries < 5 AND hook_due_at > {now}
