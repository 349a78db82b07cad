-- $1 is the label of an id, $2 the hash of a key, and $3 the id or key itself. An event that was set aside has an inbox
-- row too. An alias, which builds of schema 5 write, stands for no event. Materializing keeps the order from leading to a walk by age.
WITH aside AS MATERIALIZED (
    SELECT event_hash FROM millrace_parked WHERE aggregate_key = $3 OR event_id = $1
), found AS MATERIALIZED (
    SELECT event_hash, event_id, consumer, topic, received_at FROM millrace_inbox
    WHERE (key_hash = $2 OR event_id = $1) AND is_alias IS NOT TRUE
)
SELECT event_id, consumer, topic, received_at FROM found
WHERE event_hash NOT IN (SELECT event_hash FROM aside)
ORDER BY received_at DESC, event_id DESC LIMIT $4
