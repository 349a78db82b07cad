-- Builds of schema 4 do not record their subscriptions. $1 inbox rows in hash order are a fair sample of those.
SELECT consumer, topic FROM millrace_subscriptions
UNION SELECT consumer, topic FROM (SELECT consumer, topic FROM millrace_inbox ORDER BY event_hash LIMIT $1) sampled
