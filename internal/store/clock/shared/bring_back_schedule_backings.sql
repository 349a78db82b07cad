{{define "find_schedule_backings" -}}
SELECT name FROM millrace_schedules
WHERE backed_until BETWEEN {{after "$1"}} AND {{template "never.sql"}}
ORDER BY name LIMIT 1000
{{- end -}}
-- A build that is alive backs its spec again.
UPDATE millrace_schedules SET backed_until = {{after "$2"}}
WHERE name {{inRows}} {{template "find_schedule_backings"}} {{skipLocked}} {{endRows}}
