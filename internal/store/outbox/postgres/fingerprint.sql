{{/* Tells a row from another that got its seq after a restore. The operand goes before each column's name. */ -}}
hashtextextended({{.}}id, (date_part('epoch', coalesce({{.}}numbered_at, {{.}}created_at)) * 1000000)::bigint)::text
