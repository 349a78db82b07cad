UPDATE millrace_requests SET answer = $2 WHERE key_hash = $1
