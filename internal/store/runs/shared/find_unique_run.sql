SELECT id FROM millrace_runs WHERE kind = $1 AND unique_key = $2 AND finished_at IS NULL
