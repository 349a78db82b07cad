SELECT marks FROM millrace_marks WHERE aggregate_hash = $1
