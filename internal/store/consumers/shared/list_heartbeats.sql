SELECT state, seen_at, {{now}} FROM millrace_replicas WHERE consumer = $1 AND topic = $2
