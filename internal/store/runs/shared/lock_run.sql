-- No row means that another worker owns the run. The row's lock keeps it ours until the commit.
UPDATE millrace_runs SET locked_until = {{after "$3"}} WHERE seq = $1 AND lease_token = $2
