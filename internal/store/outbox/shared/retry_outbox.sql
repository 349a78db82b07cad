UPDATE millrace_outbox SET next_attempt_at = NULL WHERE seq {{among "$1"}} AND {{unsettled}}
