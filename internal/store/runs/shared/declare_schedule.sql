-- A changed spec starts afresh, but a tick that is already due is not lost.
INSERT INTO millrace_schedules (name, spec, next_at, backed_until) VALUES ($1, $2, $3, {{after "$4"}})
ON CONFLICT (name) DO UPDATE SET spec = excluded.spec, backed_until = excluded.backed_until,
    next_at = CASE WHEN millrace_schedules.next_at > {{now}} THEN excluded.next_at ELSE millrace_schedules.next_at END
WHERE millrace_schedules.spec <> excluded.spec
