{{/* The start of each query that lists runs. */ -}}
SELECT seq, id, kind, coalesce(unique_key, ''), {{template "run_state.sql"}}, failures, crashes, coalesce(last_error, ''),
    created_at, due_at, cancelled_at, CASE WHEN outcome IS NOT NULL THEN finished_at END, deferred_at,
    coalesce({{template "owes_hook.sql"}}, false), coalesce(hook_error, ''), hook_done_at,
    coalesce(outcome = 'cancelled' AND hook_due_at IS NOT NULL AND failures + crashes > 0, false), {{template "keeps_failing.sql"}}
FROM millrace_runs
