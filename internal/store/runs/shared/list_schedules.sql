SELECT name, spec, next_at, last_tick_at, backed_until, {{now}},
    EXISTS (SELECT 1 FROM millrace_runs WHERE unique_key = $2 AND kind = $1 || name AND finished_at IS NULL)
FROM millrace_schedules ORDER BY name
