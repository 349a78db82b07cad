SELECT true FROM millrace_parked WHERE seq = $1 AND is_head AND hold IS NOT NULL
