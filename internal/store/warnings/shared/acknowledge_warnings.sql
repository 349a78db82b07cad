DELETE FROM millrace_warnings WHERE expires_at IS NULL AND $1 IN ('', consumer) AND $2 IN ('', topic)
RETURNING kind, consumer, topic, other_service, loop_name, records, cause, seen_at
