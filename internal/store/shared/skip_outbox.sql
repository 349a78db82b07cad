UPDATE millrace_outbox SET skipped_at = {{now}}, next_attempt_at = NULL, locked_until = NULL, locked_by = NULL
WHERE seq {{among "$1"}} AND {{unsettled}}
