-- It locks the rows in the order of note_subscriptions.sql, so that the two cannot deadlock.
WITH measured AS MATERIALIZED (
    SELECT s.consumer, s.topic, value FROM {{elements "$1"}} AS told
    JOIN millrace_subscriptions s ON s.consumer = value ->> 'Consumer' AND s.topic = value ->> 'Topic'
    ORDER BY value ->> 'Consumer', value ->> 'Topic' FOR NO KEY UPDATE OF s)
UPDATE millrace_subscriptions s
SET lag = CAST(value ->> 'Records' AS bigint), oldest_at = CAST(value ->> 'OldestAt' AS timestamptz),
    never_written = CAST(value ->> 'NeverWritten' AS boolean), measured_at = {{now}}
FROM measured WHERE s.consumer = measured.consumer AND s.topic = measured.topic AND {{skipFsync}}
