INSERT INTO millrace_replicas (consumer, topic, replica, state, seen_at) SELECT $1, $2, $3, $4, {{now}} WHERE {{skipFsync}}
ON CONFLICT (consumer, topic, replica) DO UPDATE SET state = excluded.state, seen_at = excluded.seen_at
