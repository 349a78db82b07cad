-- The aggregates that still have an event at or before a place in the due order.
SELECT DISTINCT topic, aggregate_key FROM millrace_delayed WHERE (due_at, seq) <= ($1, $2) AND aggregate_key <> ''
