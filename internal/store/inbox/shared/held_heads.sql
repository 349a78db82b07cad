-- The heads of the held queues that have the rows $1 or, with none, of a consumer and a topic. With $4 above 0, only those whose
-- aggregate the consumer has never seen, unless it was told within the last $4 seconds to begin at position 1.
SELECT {{template "entry_columns.sql"}} FROM millrace_parked p
WHERE is_head AND hold IS NOT NULL AND $2 IN ('', consumer) AND $3 IN ('', topic)
    AND ($1 = '[]' OR aggregate_hash IN (SELECT aggregate_hash FROM millrace_parked WHERE seq {{among "$1"}}))
    AND (CAST($4 AS double precision) = 0 OR hold = 'gap' AND reached = 0
        AND NOT EXISTS (SELECT 1 FROM millrace_starts s WHERE s.consumer = p.consumer AND s.topic = p.topic AND s.from_start_at > {{before "$4"}}))
ORDER BY seq
