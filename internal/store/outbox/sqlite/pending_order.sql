{{/* Not the index's first column, or SQLite would sort the backlog. */ -}}
coalesce(replayed_at, created_at)
