seq, event_hash, aggregate_hash, event_id, consumer, topic, aggregate_key, headers, is_head, attempts,
    coalesce(last_error, ''), parked_at, tried_at, skipped_at,
    coalesce(hold, ''), coalesce(reached, 0), coalesce(stamp_previous, 0)
