UPDATE millrace_runs SET hook_error = $3, hook_due_at = {{after "$4"}} WHERE seq = $1 AND hook_tries = $2 AND hook_done_at IS NULL
