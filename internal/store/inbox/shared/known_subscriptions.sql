-- A subscription that was removed, or last ran on schema 4, has only its inbox rows, of which the newest $1 stand in.
SELECT consumer, topic FROM millrace_subscriptions
UNION SELECT consumer, topic FROM millrace_positions
UNION SELECT consumer, topic FROM millrace_parked
UNION SELECT consumer, topic FROM (SELECT consumer, topic FROM millrace_inbox ORDER BY received_at DESC LIMIT $1) newest
