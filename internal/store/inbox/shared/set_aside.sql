UPDATE millrace_parked SET hold = 'late', aggregate_hash = event_hash, is_head = true, last_error = $2, reached = $3, tried_at = {{after "$4"}}
WHERE seq {{among "$1"}} AND skipped_at IS NULL
