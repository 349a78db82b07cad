-- An empty error keeps the last one, which may be another replica's. The order keeps replicas from a deadlock.
INSERT INTO millrace_subscriptions (consumer, topic, group_id, last_error, last_error_at, seen_at, allows_gaps, began_at)
SELECT value ->> 'Consumer', value ->> 'Topic', value ->> 'Group', value ->> 'NewError', CASE WHEN value ->> 'NewError' <> '' THEN {{now}} END,
    {{now}}, CAST(value ->> 'AllowsGaps' AS boolean), {{now}}
FROM {{elements "$1"}} AS told WHERE {{skipFsync}} ORDER BY 1, 2
ON CONFLICT (consumer, topic) DO UPDATE
SET group_id = excluded.group_id, seen_at = excluded.seen_at, allows_gaps = excluded.allows_gaps,
    last_error = coalesce(nullif(excluded.last_error, ''), millrace_subscriptions.last_error),
    last_error_at = coalesce(excluded.last_error_at, millrace_subscriptions.last_error_at)
