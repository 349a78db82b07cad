-- No index holds the inbox's topics. This reads the parked ones, the newest $1 rows, and $1 more
-- in hash order, which are a fair sample of the rest.
SELECT topic FROM millrace_parked WHERE is_head
UNION SELECT topic FROM (SELECT topic FROM millrace_inbox ORDER BY received_at DESC LIMIT $1) newest
UNION SELECT topic FROM (SELECT topic FROM millrace_inbox ORDER BY event_hash LIMIT $1) sampled
