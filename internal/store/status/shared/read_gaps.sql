-- The aggregates that wait for missing events, by subscription and producer, each with the one that has waited longest.
SELECT g.consumer, g.topic, g.producer, g.aggregates, g.missing, p.aggregate_key, p.reached, p.stamp_previous
FROM (
    SELECT consumer, topic, coalesce(producer, '') AS producer, count(*) AS aggregates, sum(stamp_previous - reached) AS missing, min(seq) AS oldest
    FROM millrace_parked WHERE is_head AND hold = 'gap' GROUP BY 1, 2, 3
) g JOIN millrace_parked p ON p.seq = g.oldest
ORDER BY g.consumer, g.topic, g.producer
