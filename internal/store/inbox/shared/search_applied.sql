-- $1 lists the labels of ids, and $2 the hashes of keys. An event that was set aside has an inbox
-- row too. An alias, which builds of schema 5 write, stands for no event. Materializing keeps the order from leading to a walk by age.
WITH found AS MATERIALIZED (
    SELECT event_hash, event_id, consumer, topic, received_at, key_hash FROM millrace_inbox
    WHERE (key_hash {{template "among_bytes.sql" "$2"}} OR event_id {{amongTexts "$1"}}) AND is_alias IS NOT TRUE
)
SELECT event_id, consumer, topic, received_at, key_hash FROM found
WHERE event_hash NOT IN (SELECT event_hash FROM millrace_parked WHERE event_hash IN (SELECT event_hash FROM found))
ORDER BY received_at DESC, event_id DESC LIMIT $3
