UPDATE millrace_subscriptions SET paused_at = NULL WHERE consumer = $1 AND topic = $2 AND unfinished_reset = ''
