-- Locks the counters of these events' aggregates, and returns those that another transaction has.
SELECT topic, aggregate_key FROM (SELECT DISTINCT topic, aggregate_key FROM millrace_delayed WHERE seq {{among "$1"}}) w
WHERE coalesce(
    (SELECT false FROM millrace_aggregates a WHERE a.topic = w.topic AND a.aggregate_key = w.aggregate_key {{skipLocked}}),
    (SELECT true FROM millrace_aggregates a WHERE a.topic = w.topic AND a.aggregate_key = w.aggregate_key))
