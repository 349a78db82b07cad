DELETE FROM millrace_parked WHERE seq = $1
