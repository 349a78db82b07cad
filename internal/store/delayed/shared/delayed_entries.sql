{{/* The start of each query that lists delayed events. */ -}}
SELECT seq, id, topic, aggregate_key, type, created_at, due_at FROM millrace_delayed
