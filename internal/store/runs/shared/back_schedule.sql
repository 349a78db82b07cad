UPDATE millrace_schedules SET backed_until = {{after "$3"}} WHERE name = $1 AND spec = $2
