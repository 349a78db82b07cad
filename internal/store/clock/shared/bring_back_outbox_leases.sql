{{define "find_outbox_leases" -}}
SELECT seq FROM millrace_outbox
WHERE sent_at IS NULL AND skipped_at IS NULL AND locked_until BETWEEN {{after "$1"}} AND {{template "never.sql"}}
ORDER BY lane, position LIMIT 1000
{{- end -}}
-- The token stays, so a holder that is alive settles as ever.
UPDATE millrace_outbox SET locked_until = {{after "$2"}}
WHERE seq {{inRows}} {{template "find_outbox_leases"}} {{skipLocked}} {{endRows}}
