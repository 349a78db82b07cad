SELECT CAST(headers AS text), payload IS NULL, payload FROM millrace_delayed WHERE seq = $1
