{{define "find_run_leases" -}}
SELECT seq FROM millrace_runs
WHERE kind {{amongTexts "$2"}} AND outcome IS NULL AND locked_until BETWEEN {{after "$1"}} AND {{template "never.sql"}}
ORDER BY kind, due_at LIMIT 1000
{{- end -}}
-- The token stays, so a worker that is alive renews as ever.
UPDATE millrace_runs SET locked_until = {{after "$3"}}
WHERE seq {{inRows}} {{template "find_run_leases"}} {{skipLocked}} {{endRows}}
