-- Hops from each lane's first pending row to the next lane's, as on PostgreSQL.
WITH RECURSIVE heads (lane, seq, size, ready, visited, found, fingerprint) AS (
    SELECT $1, 0, 0, false, 0, 0, ''
    UNION ALL
    SELECT next.lane, next.seq, next.size,
        max(coalesce(locked_until, ''), coalesce(next_attempt_at, '')) <= {{now}},
        visited + 1,
        found + (max(coalesce(locked_until, ''), coalesce(next_attempt_at, '')) <= {{now}}),
        {{template "fingerprint.sql" "next."}}
    FROM heads CROSS JOIN millrace_outbox next ON next.seq = (
        SELECT seq FROM millrace_outbox
        WHERE lane > heads.lane AND sent_at IS NULL AND skipped_at IS NULL
        ORDER BY lane, position LIMIT 1)
    WHERE visited < $2 AND found < $3
)
SELECT lane, seq, size, ready, visited, {{lastSeq}}, fingerprint FROM heads WHERE ready OR visited = $2 ORDER BY lane
