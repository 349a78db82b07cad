-- As on PostgreSQL, but with a row for each event that is new. The key is that of millrace_inbox_key there.
INSERT INTO millrace_inbox (event_hash, consumer, topic, event_id, received_at, is_alias, key_hash, checked)
SELECT CASE WHEN octet_length(id) = 36 AND length(id) = 36 AND substr(id, 15, 1) = '7'
        THEN unhex(hex(substr(id, 1, 13)) || hex(substr(hash, 14))) ELSE hash END,
    $4, $5, id, max({{now}}, $7), false, of_key, true
FROM (SELECT value AS id, substr($2, key * 32 + 1, 32) AS hash, substr($6, key * 8 + 1, 8) AS of_key FROM json_each($3))
WHERE NOT EXISTS (SELECT 1 FROM millrace_inbox WHERE event_hash = hash AND is_alias IS NOT TRUE)
ON CONFLICT (event_hash) DO UPDATE SET is_alias = false, received_at = max(received_at, excluded.received_at), key_hash = excluded.key_hash WHERE is_alias
RETURNING event_hash, (SELECT unhex(group_concat(hex(hash), '')) FROM {{template "each_hash.sql"}}
    WHERE EXISTS (SELECT 1 FROM millrace_parked WHERE aggregate_hash = hash AND skipped_at IS NULL))
