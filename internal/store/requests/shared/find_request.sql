SELECT request_hash, answer FROM millrace_requests WHERE key_hash = $1 AND (expires_at > {{now}} OR expires_at > $2)
