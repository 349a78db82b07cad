-- A changed spec starts afresh, but a tick that is already due is not lost.
INSERT INTO millrace_schedules (name, spec, next_at) VALUES ($1, $2, $3)
ON CONFLICT (name) DO UPDATE SET spec = excluded.spec, next_at = excluded.next_at
    WHERE millrace_schedules.spec <> excluded.spec AND millrace_schedules.next_at > {{now}}
