UPDATE millrace_subscriptions SET lag = $3, oldest_at = $4, never_written = $5, measured_at = {{now}}
WHERE consumer = $1 AND topic = $2 AND {{skipFsync}}
