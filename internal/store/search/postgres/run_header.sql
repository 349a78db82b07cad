{{/* The given header of a run, or null. */ -}}
(headers::json ->> '{{.}}')
