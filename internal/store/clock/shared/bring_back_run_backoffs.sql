{{define "find_run_backoffs" -}}
SELECT seq FROM millrace_runs
WHERE kind {{amongTexts "$2"}} AND outcome IS NULL AND last_error IS NOT NULL AND deferred_at IS NULL
    AND due_at BETWEEN {{after "$1"}} AND {{template "never.sql"}}
ORDER BY kind, due_at LIMIT 1000
{{- end -}}
-- Once a run has failed, its due_at is a backoff and no longer what its caller chose, unless RetryAfter set it.
UPDATE millrace_runs SET due_at = {{after "$3"}}
WHERE seq {{inRows}} {{template "find_run_backoffs"}} {{skipLocked}} {{endRows}}
