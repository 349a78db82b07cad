-- No row means that the hook has committed elsewhere, or that the run has been retried or cancelled.
UPDATE millrace_runs SET hook_due_at = NULL, hook_error = NULL, hook_done_at = {{now}}
WHERE seq = $1 AND {{template "still_owes_hook.sql"}}
