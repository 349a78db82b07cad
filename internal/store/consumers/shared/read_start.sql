SELECT starts_at FROM millrace_starts WHERE consumer = $1 AND topic = $2
