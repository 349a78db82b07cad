DELETE FROM millrace_subscriptions WHERE consumer = $1 AND topic = $2
