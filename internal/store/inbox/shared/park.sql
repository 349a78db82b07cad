INSERT INTO millrace_parked (event_hash, aggregate_hash, consumer, topic, event_id, raw_id, aggregate_key,
    headers, payload, is_head, attempts, last_error, parked_at, tried_at, record_partition, record_offset, record_time,
    hold, stamp_position, stamp_previous, stamp_time, reached, producer)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, nullif($12, ''), {{now}}, CASE WHEN $10 THEN {{after "$13"}} END,
    $14, $15, $16, nullif($17, ''), $18, $19, $20, $21, nullif($22, ''))
