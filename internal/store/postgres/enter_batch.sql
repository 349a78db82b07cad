-- Takes the locks of the aggregates in $1, in the order given, and then enters the events in $2, whose
-- ids are $3. It returns those that are new. $7 is the inbox's name, with its schema.
WITH locked AS MATERIALIZED (
    SELECT set_config('idle_in_transaction_session_timeout', $6::bigint::text, true),
        count(pg_advisory_xact_lock(hashtextextended(encode(hash, 'hex'), (SELECT $7::text::regclass::oid::bigint)))) AS aggregates
    FROM {{template "each_hash.sql"}}
)
INSERT INTO millrace_inbox AS known (event_hash, consumer, topic, event_id, received_at, is_alias)
SELECT substr($2::bytea, n::int * 32 - 31, 32), $4, $5, id, {{now}}, false
FROM json_array_elements_text($3::json) WITH ORDINALITY AS events (id, n)
WHERE (SELECT aggregates FROM locked) > 0
ON CONFLICT (event_hash) DO UPDATE SET is_alias = false, received_at = excluded.received_at WHERE known.is_alias
RETURNING event_hash
