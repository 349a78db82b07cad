-- No row changed means a repeat. One that races the first waits here until that has ended.
-- Either way the row is locked, so that it cannot be pruned before it is read.
-- $4 and $5 come from the process's clock, so that a wrong one in the database frees no key early.
-- $3 is numeric, since a statement that takes a float is not kept prepared.
INSERT INTO millrace_requests (key_hash, request_hash, expires_at)
VALUES ($1, $2, CASE WHEN {{after "CAST($3 AS numeric)"}} < $4 THEN $4 ELSE {{after "CAST($3 AS numeric)"}} END)
ON CONFLICT (key_hash) DO UPDATE SET request_hash = excluded.request_hash, expires_at = excluded.expires_at, answer = NULL
    WHERE millrace_requests.expires_at <= {{now}} AND millrace_requests.expires_at <= $5
