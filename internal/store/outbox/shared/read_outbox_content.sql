SELECT CAST(headers AS text), payload IS NULL, payload FROM millrace_outbox WHERE seq = $1
