-- No row means that a peer has taken this tick. $5 is null for a tick that is skipped.
UPDATE millrace_schedules SET next_at = $4, last_tick_at = coalesce($5, last_tick_at) WHERE name = $1 AND next_at = $2 AND spec = $3
