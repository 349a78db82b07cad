INSERT INTO millrace_replicas (consumer, topic, replica, state, seen_at)
SELECT value ->> 'Consumer', value ->> 'Topic', value ->> 'Replica', value ->> 'State', {{now}} FROM {{elements "$1"}} AS told WHERE {{skipFsync}}
ON CONFLICT (consumer, topic, replica) DO UPDATE SET state = excluded.state, seen_at = excluded.seen_at
