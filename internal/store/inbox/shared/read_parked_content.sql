SELECT headers, payload IS NULL, payload FROM millrace_parked WHERE seq = $1
