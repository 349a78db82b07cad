DELETE FROM millrace_marks WHERE aggregate_hash {{inRows}}
    SELECT aggregate_hash FROM millrace_marks WHERE busy_until < {{before "$1"}} AND busy_until < $3 AND NOT waiting
    ORDER BY busy_until LIMIT $2 {{skipLocked}}
{{endRows}} AND {{skipFsync}}
