{{define "find_run_dates" -}}
SELECT seq FROM millrace_runs
WHERE kind {{amongTexts "$2"}} AND outcome IS NULL AND due_at > created_at AND last_error IS NULL AND due_at BETWEEN {{after "$1"}} AND {{template "never.sql"}}
    AND created_at > {{after "$1"}}
ORDER BY kind, due_at LIMIT 1000
{{- end -}}
-- The row does not tell a start time from a delay, and late is safer than early, so due_at stays.
UPDATE millrace_runs SET created_at = {{after "$3"}}
WHERE seq {{inRows}} {{template "find_run_dates"}} {{skipLocked}} {{endRows}}
