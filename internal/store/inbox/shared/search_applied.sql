-- $1 is the hashes of an id, $2 the hash of a key, and $3 the id or key itself. An event that was set aside has an inbox
-- row too, and perhaps an alias, which only its id ties to it. Materializing keeps the order from leading to a walk by age.
WITH aside AS MATERIALIZED (
    SELECT event_hash, consumer, topic, raw_id FROM millrace_parked WHERE aggregate_key = $3 OR raw_id = $3
), found AS MATERIALIZED (
    SELECT event_hash, event_id, consumer, topic, received_at FROM millrace_inbox WHERE key_hash = $2
    UNION
    SELECT event_hash, event_id, consumer, topic, received_at FROM millrace_inbox
    WHERE event_hash {{inRows}} SELECT hash FROM {{template "each_hash.sql"}} {{endRows}}
        AND (consumer, topic) NOT IN (SELECT consumer, topic FROM aside WHERE raw_id = $3)
)
SELECT event_id, consumer, topic, received_at FROM found
WHERE event_hash NOT IN (SELECT event_hash FROM aside)
ORDER BY received_at DESC, event_id DESC LIMIT $4
