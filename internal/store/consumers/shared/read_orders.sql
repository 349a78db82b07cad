SELECT paused_at IS NOT NULL, measured_at, {{now}} FROM millrace_subscriptions WHERE consumer = $1 AND topic = $2
