{{define "find_run_starts" -}}
SELECT seq FROM millrace_runs
WHERE kind {{amongTexts "$2"}} AND outcome IS NULL AND due_at = created_at AND due_at BETWEEN {{after "$1"}} AND {{template "never.sql"}}
ORDER BY kind, due_at LIMIT 1000
{{- end -}}
-- A run that was due the moment it was enqueued was given no start time.
UPDATE millrace_runs SET created_at = {{after "$3"}}, due_at = {{after "$3"}}
WHERE seq {{inRows}} {{template "find_run_starts"}} {{skipLocked}} {{endRows}}
