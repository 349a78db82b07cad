UPDATE millrace_runs SET due_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now')
WHERE outcome IS NULL AND last_error IS NOT NULL AND due_at > strftime('%Y-%m-%dT%H:%M:%fZ', 'now')
