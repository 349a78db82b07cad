-- No timer tries it: its rest begins in $4 seconds.
UPDATE millrace_parked SET is_head = true, last_error = $2, reached = $3, tried_at = {{after "$4"}}
WHERE seq = (SELECT seq FROM millrace_parked WHERE aggregate_hash = $1 AND hold IS NOT NULL AND is_head = false AND skipped_at IS NULL
    ORDER BY stamp_position LIMIT 1)
