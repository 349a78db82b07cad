UPDATE millrace_subscriptions
SET lag = value ->> 'Records', oldest_at = value ->> 'OldestAt', never_written = value ->> 'NeverWritten', measured_at = {{now}}
FROM {{elements "$1"}} AS told WHERE consumer = value ->> 'Consumer' AND topic = value ->> 'Topic'
