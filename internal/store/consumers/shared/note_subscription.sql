-- An empty $4 keeps the last error, which may be another replica's.
INSERT INTO millrace_subscriptions (consumer, topic, group_id, last_error, last_error_at, seen_at, allows_gaps, began_at)
SELECT $1, $2, $3, CAST($4 AS text), CASE WHEN CAST($4 AS text) <> '' THEN {{now}} END, {{now}}, $5, {{now}} WHERE {{skipFsync}}
ON CONFLICT (consumer, topic) DO UPDATE
SET group_id = excluded.group_id, seen_at = excluded.seen_at, allows_gaps = excluded.allows_gaps,
    last_error = coalesce(nullif(excluded.last_error, ''), millrace_subscriptions.last_error),
    last_error_at = coalesce(excluded.last_error_at, millrace_subscriptions.last_error_at)
