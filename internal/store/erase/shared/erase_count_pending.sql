SELECT count(*) FROM millrace_outbox WHERE sent_at IS NULL AND skipped_at IS NULL AND aggregate_key = $1 AND $2 IN ('', topic)
