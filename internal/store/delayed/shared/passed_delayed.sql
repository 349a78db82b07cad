-- The aggregates that still have an event at or before a place in the due order.
-- The order makes this a walk along the index, which then forgets the rows that have moved.
SELECT DISTINCT topic, aggregate_key FROM (
    SELECT topic, aggregate_key FROM millrace_delayed WHERE (due_at, seq) <= ($1, $2) AND aggregate_key <> '' ORDER BY due_at, seq) passed
