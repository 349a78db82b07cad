-- Heads that were never tried or that an operator wants tried, then those that have waited
-- for $3 seconds, unless that is 0.
SELECT aggregate_hash FROM millrace_parked
WHERE consumer = $1 AND topic = $2 AND is_head
    AND (tried_at IS NULL OR (CAST($3 AS double precision) > 0 AND tried_at <= {{before "$3"}}))
ORDER BY tried_at NULLS FIRST LIMIT $4
