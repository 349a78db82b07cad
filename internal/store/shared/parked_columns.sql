seq, raw_id, aggregate_key, headers, payload IS NULL, payload, attempts
