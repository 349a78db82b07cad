-- New rows, since a queue's order is that of seq.
INSERT INTO millrace_parked (event_hash, aggregate_hash, consumer, topic, event_id, raw_id, aggregate_key,
    headers, payload, is_head, attempts, parked_at, record_partition, record_offset, record_time)
SELECT event_hash, $2, consumer, topic, event_id, raw_id, aggregate_key,
    headers, payload, false, 0, parked_at, record_partition, record_offset, record_time
FROM millrace_parked WHERE seq {{among "$1"}} ORDER BY stamp_position, stamp_time, seq
