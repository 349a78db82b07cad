{{/* As on PostgreSQL. An id need not be UTF-8 here. */ -}}
(hex({{.}}id) || coalesce({{.}}numbered_at, {{.}}created_at))
