SELECT (SELECT min(due_at) FROM millrace_delayed), {{now}}
