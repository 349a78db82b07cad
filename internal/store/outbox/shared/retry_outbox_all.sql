UPDATE millrace_outbox SET next_attempt_at = NULL
WHERE attempts > 0 AND sent_at IS NULL AND skipped_at IS NULL AND ($1 = '' OR topic = $1)
