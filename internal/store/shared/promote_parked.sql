UPDATE millrace_parked SET is_head = true
WHERE seq = (SELECT seq FROM millrace_parked WHERE aggregate_hash = $1 AND skipped_at IS NULL ORDER BY aggregate_hash, seq LIMIT 1)
