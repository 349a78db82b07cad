SELECT {{template "parked_columns.sql"}} FROM millrace_parked WHERE seq = $1 AND skipped_at IS NULL
