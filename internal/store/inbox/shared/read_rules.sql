-- The start that the consumer chose, whether it was told within the last $3 seconds to begin each aggregate at
-- position 1, whether a loss of records is not yet acknowledged, the edge of the inbox's memory, and when it first ran.
SELECT (SELECT starts_at FROM millrace_starts WHERE consumer = $1 AND topic = $2),
    EXISTS (SELECT 1 FROM millrace_starts WHERE consumer = $1 AND topic = $2 AND from_start_at > {{before "$3"}}),
    EXISTS (SELECT 1 FROM millrace_warnings WHERE kind IN ('records_dropped', 'topic_replaced') AND consumer = $1 AND topic = $2),
    {{before "$3"}}, (SELECT began_at FROM millrace_subscriptions WHERE consumer = $1 AND topic = $2)
