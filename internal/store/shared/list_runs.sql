-- Newest first. An empty kind matches all.
{{template "run_entries.sql"}}WHERE ($1 = 'all' OR {{template "run_state.sql"}} = $1) AND ($2 = '' OR kind = $2)
ORDER BY seq DESC LIMIT $3
