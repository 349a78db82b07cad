{{define "find_parked_tries" -}}
SELECT seq FROM millrace_parked
WHERE is_head AND tried_at BETWEEN {{after "$1"}} AND {{template "never.sql"}}
ORDER BY consumer, topic LIMIT 1000
{{- end -}}
-- Only a head is ever tried.
UPDATE millrace_parked SET tried_at = {{after "$2"}}
WHERE seq {{inRows}} {{template "find_parked_tries"}} {{skipLocked}} {{endRows}}
