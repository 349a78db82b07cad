-- $1 is the bytes of a key or an id, and $2 the label of an id.
SELECT seq, event_hash, aggregate_hash, event_id, consumer, topic, aggregate_key, headers, is_head, attempts,
    coalesce(last_error, ''), parked_at, tried_at, skipped_at
FROM millrace_parked WHERE aggregate_key = $1 OR raw_id = $1 OR event_id = $2
ORDER BY seq DESC LIMIT $3
