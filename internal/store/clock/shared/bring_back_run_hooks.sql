{{define "find_run_hooks" -}}
SELECT seq FROM millrace_runs
WHERE kind {{amongTexts "$2"}} AND {{template "owes_hook.sql"}} AND hook_due_at BETWEEN {{after "$1"}} AND {{template "never.sql"}}
ORDER BY kind, hook_due_at LIMIT 1000
{{- end -}}
UPDATE millrace_runs SET hook_due_at = {{after "$3"}}
WHERE seq {{inRows}} {{template "find_run_hooks"}} {{skipLocked}} {{endRows}}
