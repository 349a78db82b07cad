-- No index holds the outbox's topics. The counters' key gives all that ever had an aggregate, at one
-- probe a topic; keyless events are looked for among the blocked rows, and $1 rows at each end.
WITH RECURSIVE keyed (topic) AS (
    SELECT min(topic) FROM millrace_aggregates
    UNION ALL
    SELECT (SELECT min(topic) FROM millrace_aggregates a WHERE a.topic > keyed.topic) FROM keyed WHERE topic IS NOT NULL
)
SELECT topic, max(pending) = 1 FROM (
    SELECT topic, 0 AS pending FROM keyed WHERE topic IS NOT NULL
    UNION ALL
    SELECT topic, 1 FROM millrace_outbox WHERE attempts > 0 AND sent_at IS NULL AND skipped_at IS NULL
    UNION ALL
    SELECT topic, CASE WHEN {{unsettled}} THEN 1 ELSE 0 END FROM (
        SELECT * FROM (SELECT topic, sent_at, skipped_at FROM millrace_outbox ORDER BY seq DESC LIMIT $1) newest
        UNION ALL
        SELECT * FROM (SELECT topic, sent_at, skipped_at FROM millrace_outbox ORDER BY seq LIMIT $1) oldest
    ) ends
) named GROUP BY topic
