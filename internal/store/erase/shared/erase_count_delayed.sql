SELECT count(*) FROM millrace_delayed WHERE aggregate_key = $1 AND $2 IN ('', topic)
