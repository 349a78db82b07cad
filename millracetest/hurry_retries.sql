UPDATE millrace_runs SET due_at = {now}
WHERE outcome IS NULL AND last_error IS NOT NULL AND due_at > {now}
