SELECT true FROM millrace_compatibility WHERE version = $1 AND oldest_build <= $2
