-- No row changed means a repeat. One that races the first waits here until that has ended.
-- Either way the row is locked, so that it cannot be pruned before it is read.
INSERT INTO millrace_requests (key_hash, request_hash, expires_at) VALUES ($1, $2, {{after "$3"}})
ON CONFLICT (key_hash) DO UPDATE SET request_hash = excluded.request_hash, expires_at = excluded.expires_at, answer = NULL
    WHERE millrace_requests.expires_at <= {{now}}
