-- Locks the aggregates in $1, in that order. It stores the marks that $2 expects, where it has any, and returns those
-- that were there. $7, the keys' hashes, is for SQLite.
INSERT INTO millrace_marks AS m (aggregate_hash, consumer, topic, marks, busy_until)
SELECT substr($1::bytea, n::int * 32 - 31, 32), $3, $4, expected, $5
FROM json_array_elements_text($2::json) WITH ORDINALITY AS listed (expected, n)
WHERE (SELECT set_config('idle_in_transaction_session_timeout', $6::bigint::text, true) IS NOT NULL AND $7::bytea IS NOT NULL)
ON CONFLICT (aggregate_hash) DO UPDATE SET consumer = excluded.consumer, topic = excluded.topic,
    previous = m.marks, marks = coalesce(nullif(excluded.marks, ''), m.marks), busy_until = excluded.busy_until
RETURNING aggregate_hash, previous
