-- It commits before the try, so that a hook which kills its process backs off too.
-- A peer may have settled the hook since next_hook, and setting hook_due_at would make it owed again.
UPDATE millrace_runs SET hook_tries = hook_tries + 1, hook_due_at = {{after "$3"}}, hook_error = NULL
WHERE seq = (SELECT seq FROM millrace_runs WHERE seq = $1 AND hook_tries = $2 AND {{template "still_owes_hook.sql"}} {{skipLocked}})
