UPDATE millrace_marks SET marks = $2, waiting = $3 WHERE aggregate_hash = $1
