-- As on PostgreSQL, but with a row for each event that is new.
INSERT INTO millrace_inbox (event_hash, consumer, topic, event_id, received_at, is_alias, key_hash)
SELECT substr($2, key * 32 + 1, 32), $4, $5, value, {{now}}, false, substr($7, key * 8 + 1, 8) FROM json_each($3) WHERE true
ON CONFLICT (event_hash) DO UPDATE SET is_alias = false, received_at = excluded.received_at, key_hash = excluded.key_hash WHERE is_alias
RETURNING event_hash, (SELECT unhex(group_concat(hex(hash), '')) FROM {{template "each_hash.sql"}}
    WHERE EXISTS (SELECT 1 FROM millrace_parked WHERE aggregate_hash = hash AND skipped_at IS NULL))
