-- Those of the subscriptions $1 that have a queue. The order makes each a look at one end of an index.
SELECT value ->> 'Consumer', value ->> 'Topic' FROM {{elements "$1"}} AS asked
WHERE (SELECT 1 FROM millrace_parked WHERE consumer = value ->> 'Consumer' AND topic = value ->> 'Topic' AND is_head
    ORDER BY tried_at NULLS FIRST LIMIT 1) = 1
