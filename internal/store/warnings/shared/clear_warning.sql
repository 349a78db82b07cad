DELETE FROM millrace_warnings WHERE kind = $1 AND consumer = $2 AND topic = $3 AND other_service = $4 AND loop_name = $5
