-- The run that kept another from being enqueued: the one with its id, or else the holder of its unique key.
SELECT id FROM millrace_runs WHERE id = coalesce(
    (SELECT id FROM millrace_runs WHERE id = $3),
    (SELECT id FROM millrace_runs WHERE kind = $1 AND unique_key = $2 AND finished_at IS NULL))
