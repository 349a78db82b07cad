-- No row means that another worker owns the run, or that a transaction has locked it. Waiting for that
-- lock would tie up one of the store's few connections.
UPDATE millrace_runs SET locked_until = {{after "$3"}}
WHERE seq = (SELECT seq FROM millrace_runs WHERE seq = $1 AND lease_token = $2 {{skipLocked}})
RETURNING cancelled_at IS NOT NULL
