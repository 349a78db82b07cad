-- Records the hash by which schema 4's builds know a record, and says whether one of them has applied
-- it. A row of theirs that is older than both the log and the record's time, $5, was for another record.
-- Such a row is not renewed, or records that share only its coarse hash would keep it for ever.
INSERT INTO millrace_inbox AS known (event_hash, consumer, topic, event_id, received_at, is_alias)
VALUES ($1, $2, $3, $4, {{now}}, true)
ON CONFLICT (event_hash) DO UPDATE SET
    received_at = CASE WHEN known.is_alias IS NULL THEN known.received_at ELSE excluded.received_at END, is_alias = CASE
    WHEN known.is_alias IS NULL AND known.received_at < $5
        AND known.received_at <= (SELECT max(replaced_at) FROM millrace_positions WHERE consumer = $2 AND topic = $3)
    THEN true ELSE known.is_alias END
RETURNING is_alias IS NULL
