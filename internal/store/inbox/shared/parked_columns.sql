seq, raw_id, aggregate_key, headers, payload IS NULL, payload, attempts,
    record_offset IS NOT NULL, coalesce(record_partition, 0), coalesce(record_offset, 0), record_time
