-- A skipped event's inbox row may have been pruned, and the event would then take effect when it is read again.
INSERT INTO millrace_inbox (event_hash, consumer, topic, event_id, received_at, is_alias)
SELECT event_hash, consumer, topic, max(event_id), {{now}}, false FROM millrace_parked
WHERE consumer = $1 AND topic = $2 AND skipped_at IS NOT NULL GROUP BY event_hash, consumer, topic
ON CONFLICT (event_hash) DO UPDATE SET received_at = excluded.received_at, is_alias = false
