INSERT INTO millrace_replicas (consumer, topic, replica, state, seen_at, failing, cut_off)
SELECT value ->> 'Consumer', value ->> 'Topic', value ->> 'Replica', value ->> 'State', {{now}},
    CAST(value ->> 'Failing' AS boolean), CAST(value ->> 'CutOff' AS boolean)
FROM {{elements "$1"}} AS told WHERE {{skipFsync}}
ON CONFLICT (consumer, topic, replica) DO UPDATE SET state = excluded.state, seen_at = excluded.seen_at, failing = excluded.failing, cut_off = excluded.cut_off
