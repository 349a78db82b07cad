p.seq, p.aggregate_hash, p.event_hash, p.event_id, coalesce(length(p.payload), 0) + length(p.headers), p.attempts
