-- The lock that entering the inbox takes.
SELECT millrace_lock_aggregate($1, $2)
