-- The outbox's trigger gives positions in this order.
INSERT INTO millrace_outbox (id, topic, aggregate_key, type, headers, payload)
SELECT id, topic, aggregate_key, type, headers, payload FROM millrace_delayed WHERE seq {{among "$1"}} ORDER BY due_at, seq
