DELETE FROM millrace_parked WHERE consumer = $1 AND topic = $2 AND skipped_at IS NULL
