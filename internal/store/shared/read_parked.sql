SELECT {{template "parked_columns.sql"}} FROM millrace_parked WHERE seq = $1
