{{template "run_entries.sql"}}WHERE id = $1
