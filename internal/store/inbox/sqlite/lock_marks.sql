-- As on PostgreSQL. Any write takes SQLite's one lock.
INSERT INTO millrace_marks (aggregate_hash, consumer, topic, marks, busy_until, key_hash)
SELECT substr($1, key * 32 + 1, 32), $3, $4, value, $5, substr($7, key * 8 + 1, 8) FROM json_each($2) WHERE true
ON CONFLICT (aggregate_hash) DO UPDATE SET previous = marks, marks = coalesce(nullif(excluded.marks, ''), marks), busy_until = excluded.busy_until
RETURNING aggregate_hash, previous
