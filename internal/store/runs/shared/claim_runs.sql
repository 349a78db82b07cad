-- Runs with fewer than $5 crashes. A run keeps its place while it is held, so after a crash it is
-- first in line. The claim waits for the disk: if it were lost, Job.Cancel would say that the run had never started.
UPDATE millrace_runs
SET crashes = {{template "run_crashes.sql"}}, lease_token = $3, locked_until = {{after "$4"}}
WHERE seq {{inRows}}
    SELECT seq FROM millrace_runs
    WHERE kind = $1 AND outcome IS NULL AND due_at <= {{now}} AND (locked_until IS NULL OR locked_until <= {{now}})
        AND {{template "run_crashes.sql"}} < $5
    ORDER BY due_at LIMIT $2 {{skipLocked}}
{{endRows}}
RETURNING seq, id, kind, headers, args, checkpoint, failures, crashes, outages, cancelled_at IS NOT NULL
