SELECT millrace_lock_aggregate($1, $2)
