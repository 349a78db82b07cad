SELECT 1 FROM millrace_aggregates WHERE topic = $1 AND aggregate_key = $2 FOR UPDATE
