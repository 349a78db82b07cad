-- A range and not an equality, so that only the queue's index gives the order. The planner would
-- otherwise walk the primary key, through every other queue.
UPDATE millrace_parked SET is_head = true
WHERE NOT is_head AND seq = (SELECT seq FROM millrace_parked WHERE aggregate_hash BETWEEN $1 AND $1 AND skipped_at IS NULL
    ORDER BY aggregate_hash, seq LIMIT 1)
