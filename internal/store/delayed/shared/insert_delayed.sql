INSERT INTO millrace_delayed (id, topic, aggregate_key, type, headers, payload, created_at, due_at)
VALUES ($1, $2, $3, $4, $5, $6, {{now}}, $7)
