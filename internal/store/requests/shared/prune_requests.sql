DELETE FROM millrace_requests WHERE key_hash {{inRows}}
    SELECT key_hash FROM millrace_requests WHERE expires_at < {{before "$1"}} AND expires_at < $3 ORDER BY expires_at LIMIT $2 {{skipLocked}}
{{endRows}} AND {{skipFsync}}
