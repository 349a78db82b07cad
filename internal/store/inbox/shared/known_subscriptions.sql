-- Builds of schema 4 record no subscription, so the newest $1 rows of the inbox stand in for theirs.
SELECT consumer, topic FROM millrace_subscriptions
UNION SELECT consumer, topic FROM millrace_positions
UNION SELECT consumer, topic FROM millrace_parked
UNION SELECT consumer, topic FROM (SELECT consumer, topic FROM millrace_inbox ORDER BY received_at DESC LIMIT $1) newest
