-- $1 lists keys, ids and correlation ids. No index has the key, since every deadline would pay for it.
SELECT seq, id, topic, aggregate_key, type, created_at, due_at, coalesce(headers ->> 'correlation_id', '') FROM millrace_delayed
WHERE aggregate_key {{amongTexts "$1"}} OR id {{amongTexts "$1"}} OR headers ->> 'correlation_id' {{amongTexts "$1"}}
ORDER BY seq DESC LIMIT $2
