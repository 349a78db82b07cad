{{define "find_outbox_backoffs" -}}
SELECT seq FROM millrace_outbox
WHERE attempts > 0 AND sent_at IS NULL AND skipped_at IS NULL AND next_attempt_at BETWEEN {{after "$1"}} AND {{template "never.sql"}}
ORDER BY seq LIMIT 1000
{{- end -}}
-- Only a row that has failed has a backoff, and those have an index.
UPDATE millrace_outbox SET next_attempt_at = {{after "$2"}}
WHERE seq {{inRows}} {{template "find_outbox_backoffs"}} {{skipLocked}} {{endRows}}
