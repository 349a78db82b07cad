SELECT count(*) FROM millrace_delayed
