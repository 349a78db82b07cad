-- In due order. An empty filter matches all.
{{template "delayed_entries.sql"}}WHERE ($1 = '' OR topic = $1) AND ($2 = '' OR aggregate_key = $2) AND (due_at, seq) > ($3, $4)
ORDER BY due_at, seq LIMIT $5
