SELECT count(*) FROM millrace_parked WHERE aggregate_key = $1 AND $2 IN ('', topic) AND skipped_at IS NULL
