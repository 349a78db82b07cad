DELETE FROM millrace_marks WHERE aggregate_hash = $1 AND NOT waiting
