UPDATE millrace_subscriptions SET paused_at = coalesce(paused_at, {{now}}) WHERE consumer = $1 AND topic = $2
