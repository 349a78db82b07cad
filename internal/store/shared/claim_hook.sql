-- It commits before the try, so that a hook which kills its process backs off too.
UPDATE millrace_runs SET hook_tries = hook_tries + 1, hook_due_at = {{after "$3"}}, hook_error = NULL
WHERE seq = (SELECT seq FROM millrace_runs WHERE seq = $1 AND hook_tries = $2 {{skipLocked}})
