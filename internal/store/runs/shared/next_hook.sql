-- It only reads, so an idle worker takes no lock.
SELECT seq, id, kind, headers, args, failures, coalesce(last_error, ''), hook_tries FROM millrace_runs
WHERE kind = $1 AND {{template "owes_hook.sql"}} AND hook_due_at <= {{now}}
ORDER BY kind, hook_due_at LIMIT 1
