-- One statement sees one moment. Work passes from table to table only within a commit, so
-- there is no moment at which unfinished work is in none of them.
SELECT CASE WHEN sent_at IS NOT NULL THEN 'sent' WHEN attempts >= 5 THEN 'refused' ELSE 'unsent' END,
    topic, '', id, coalesce(last_error, '')
FROM millrace_outbox WHERE skipped_at IS NULL
UNION ALL
SELECT 'received', topic, consumer, event_id, '' FROM millrace_inbox WHERE is_alias IS NOT true
UNION ALL
SELECT CASE WHEN skipped_at IS NOT NULL THEN 'skipped' WHEN is_head AND tried_at IS NOT NULL THEN 'parked' ELSE 'queued' END,
    topic, consumer, event_id, coalesce(last_error, '')
FROM millrace_parked
UNION ALL
SELECT CASE WHEN outcome = 'failed' THEN 'failed' WHEN due_at > now THEN 'backing off' ELSE 'due' END,
    '', kind, id, coalesce(last_error, '')
FROM millrace_runs, (SELECT strftime('%Y-%m-%dT%H:%M:%fZ', 'now') AS now)
WHERE outcome = 'failed' OR outcome IS NULL AND (due_at <= now OR last_error IS NOT NULL)
