DELETE FROM millrace_requests WHERE key_hash = $1
