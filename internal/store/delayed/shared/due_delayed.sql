SELECT seq, topic, aggregate_key, coalesce(length(payload), 0), due_at FROM millrace_delayed
WHERE (due_at, seq) > ($1, $2) AND due_at <= $3 ORDER BY due_at, seq LIMIT $4
