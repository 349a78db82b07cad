SELECT cancelled_at IS NOT NULL FROM millrace_runs WHERE seq = $1 AND lease_token = $2
