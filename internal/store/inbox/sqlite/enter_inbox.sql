-- No row means a duplicate. Otherwise it says whether the aggregate has a queue.
INSERT INTO millrace_inbox (event_hash, consumer, topic, event_id, received_at, is_alias, key_hash)
VALUES ($1, $3, $4, $5, {{now}}, false, $7)
ON CONFLICT (event_hash) DO UPDATE SET is_alias = false, received_at = excluded.received_at, key_hash = excluded.key_hash WHERE is_alias
RETURNING EXISTS (SELECT 1 FROM millrace_parked WHERE aggregate_hash = $2 AND skipped_at IS NULL)
