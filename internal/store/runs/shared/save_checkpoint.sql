UPDATE millrace_runs SET checkpoint = $3 WHERE seq = $1 AND lease_token = $2
