-- Up to $2 events behind each of the heads $1.
SELECT {{template "queued_columns.sql"}}
FROM millrace_parked h CROSS JOIN millrace_parked p
WHERE h.seq {{among "$1"}} AND p.seq IN (SELECT q.seq FROM millrace_parked q
    WHERE q.aggregate_hash = h.aggregate_hash AND q.seq > h.seq AND q.skipped_at IS NULL ORDER BY q.seq LIMIT $2)
ORDER BY p.seq
