-- Hops from each lane's first pending row to the next lane's, one index descent a lane, so
-- the cost depends neither on sent rows nor on the rows behind a head. It stops after $2
-- lanes or $3 ready heads, and also returns the last lane of a full window, as the cursor.
WITH RECURSIVE heads (lane, seq, size, ready, visited, found, fingerprint) AS (
    SELECT $1::bigint, 0::bigint, 0, false, 0, 0, ''
    UNION ALL
    SELECT next.lane, next.seq, next.size, next.ready, visited + 1, found + next.ready::int,
        CASE WHEN next.ready THEN {{template "fingerprint.sql" "next."}} ELSE '' END
    FROM heads, LATERAL (
        SELECT lane, seq, size, id, numbered_at, created_at, coalesce(greatest(locked_until, next_attempt_at) <= {{now}}, true) AS ready
        FROM millrace_outbox
        WHERE lane > heads.lane AND sent_at IS NULL AND skipped_at IS NULL
        ORDER BY lane, position LIMIT 1
    ) next
    WHERE visited < $2 AND found < $3
)
SELECT lane, seq, size, ready, visited, {{lastSeq}}, fingerprint FROM heads WHERE ready OR visited = $2 ORDER BY lane
