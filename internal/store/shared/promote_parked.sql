UPDATE millrace_parked SET is_head = true
WHERE NOT is_head AND seq = (SELECT seq FROM millrace_parked WHERE aggregate_hash = $1 AND skipped_at IS NULL ORDER BY aggregate_hash, seq LIMIT 1)
