-- With $3, also those of keys whose events wait.
DELETE FROM millrace_marks WHERE aggregate_hash {{inRows}}
    SELECT aggregate_hash FROM millrace_marks WHERE aggregate_hash > $4 AND consumer = $1 AND topic = $2 AND ($3 OR NOT waiting)
    ORDER BY aggregate_hash LIMIT $5
{{endRows}} RETURNING aggregate_hash
