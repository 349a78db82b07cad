UPDATE millrace_parked SET is_head = false, last_error = NULL, tried_at = NULL, reached = NULL
WHERE aggregate_hash = $1 AND hold IS NOT NULL AND is_head = true
