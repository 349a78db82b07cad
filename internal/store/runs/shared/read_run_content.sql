SELECT args, checkpoint FROM millrace_runs WHERE seq = $1
