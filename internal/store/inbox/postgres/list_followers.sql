-- Up to $2 events behind each of the heads $1. No equality, so that only the queue's index gives the order.
SELECT {{template "queued_columns.sql"}}
FROM millrace_parked h, LATERAL (SELECT * FROM millrace_parked q
    WHERE (q.aggregate_hash, q.seq) > (h.aggregate_hash, h.seq) AND q.aggregate_hash <= h.aggregate_hash AND q.skipped_at IS NULL
    ORDER BY q.aggregate_hash, q.seq LIMIT $2) p
WHERE h.seq {{among "$1"}} ORDER BY p.seq
