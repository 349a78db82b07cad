-- A skipped event's inbox row may have been pruned, and the event would then take effect when it is read again.
INSERT INTO millrace_inbox AS known (event_hash, consumer, topic, event_id, received_at, is_alias)
SELECT event_hash, consumer, topic, max(event_id), {{greatest}}({{now}}, $3), false FROM millrace_parked
WHERE consumer = $1 AND topic = $2 AND skipped_at IS NOT NULL GROUP BY event_hash, consumer, topic
ON CONFLICT (event_hash) DO UPDATE SET received_at = {{greatest}}(known.received_at, excluded.received_at), is_alias = false
