UPDATE millrace_subscriptions SET unfinished_reset = $3, measured_at = NULL, lag = 0, oldest_at = NULL
WHERE consumer = $1 AND topic = $2 AND paused_at IS NOT NULL
