-- A skipped event keeps its place, since the position moves on past it.
SELECT seq, stamp_position, stamp_previous, stamp_time FROM millrace_parked
WHERE aggregate_hash = $1 AND hold IS NOT NULL ORDER BY stamp_position, stamp_time, seq
