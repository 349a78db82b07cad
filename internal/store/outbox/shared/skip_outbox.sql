-- Skipping a replay calls off the repeat. The event itself was sent, and must still look so.
UPDATE millrace_outbox SET skipped_at = {{greatest}}({{now}}, $2), sent_at = was_sent_at, next_attempt_at = NULL, locked_until = NULL, locked_by = NULL
WHERE seq {{among "$1"}} AND {{unsettled}}
