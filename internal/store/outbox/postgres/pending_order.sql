{{/* Both columns of the index, or PostgreSQL would sort the backlog. */ -}}
coalesce(sent_at, skipped_at), coalesce(replayed_at, created_at)
