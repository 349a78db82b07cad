-- Enters the events in $2, whose ids are $3, and returns those that are new.
INSERT INTO millrace_inbox (event_hash, consumer, topic, event_id, received_at, is_alias)
SELECT substr($2, key * 32 + 1, 32), $4, $5, value, {{now}}, false FROM json_each($3) WHERE true
ON CONFLICT (event_hash) DO UPDATE SET is_alias = false, received_at = excluded.received_at WHERE is_alias
RETURNING event_hash
