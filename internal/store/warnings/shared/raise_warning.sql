INSERT INTO millrace_warnings (kind, consumer, topic, other_service, loop_name, records, cause, seen_at, expires_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, {{now}}, CASE WHEN $8 THEN {{after "$9"}} END)
ON CONFLICT (kind, consumer, topic, other_service, loop_name) DO UPDATE
SET records = millrace_warnings.records + excluded.records, cause = excluded.cause, seen_at = excluded.seen_at, expires_at = excluded.expires_at
