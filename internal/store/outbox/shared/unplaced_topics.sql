-- Hops from topic to topic, one index descent each.
WITH RECURSIVE keyed (topic) AS (
    SELECT min(topic) FROM millrace_aggregates
    UNION ALL
    SELECT (SELECT min(topic) FROM millrace_aggregates a WHERE a.topic > keyed.topic) FROM keyed WHERE topic IS NOT NULL
)
SELECT topic FROM keyed WHERE topic IS NOT NULL AND NOT EXISTS (SELECT 1 FROM millrace_topics placed WHERE placed.topic = keyed.topic)
