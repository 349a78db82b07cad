-- The lanes of the pending rows that came after seq $1, or among the last $2 before it, since
-- commits are not in the order of seq. It looks at no more than the newest $3.
WITH bounds AS MATERIALIZED (
    SELECT newest, CASE WHEN $1 - CAST($2 AS bigint) BETWEEN newest - $3 AND newest THEN $1 - $2 ELSE newest - $3 END AS oldest
    FROM (SELECT {{lastSeq}} AS newest) AS counter
)
SELECT lane, max(seq) FROM millrace_outbox
WHERE seq > (SELECT oldest FROM bounds) AND seq <= (SELECT newest FROM bounds) AND {{unsettled}}
GROUP BY lane
