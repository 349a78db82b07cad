SELECT name, spec, next_at, last_tick_at, backed_until, {{now}},
    EXISTS (SELECT 1 FROM millrace_runs WHERE unique_key = $2 AND kind = $1 || name AND finished_at IS NULL),
    coalesce(
        (SELECT last_error FROM millrace_runs WHERE unique_key = $2 AND kind = $1 || name AND finished_at IS NULL AND deferred_at IS NULL),
        (SELECT last_error FROM millrace_runs WHERE outcome = 'failed' AND kind = $1 || name AND finished_at >= last_tick_at AND created_at >= last_tick_at LIMIT 1),
        '')
FROM millrace_schedules ORDER BY name
