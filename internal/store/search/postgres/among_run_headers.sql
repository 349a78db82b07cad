{{/* among_keys.sql for the given header of a run. */ -}}
{{template "among_keys.sql" (printf "(headers::json ->> '%s')" .)}}
