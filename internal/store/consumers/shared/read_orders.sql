SELECT consumer, topic, paused_at IS NOT NULL, measured_at, {{now}}
FROM {{elements "$1"}} AS asked JOIN millrace_subscriptions ON consumer = value ->> 'Consumer' AND topic = value ->> 'Topic'
