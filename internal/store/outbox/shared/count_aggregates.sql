SELECT count(*) FROM millrace_aggregates WHERE topic = $1 AND lane < $2
