-- The first free run of each kind in $1. It only reads, so an idle worker takes no lock.
SELECT kind, {{now}}, due_at, {{template "run_crashes.sql"}} FROM millrace_runs WHERE seq {{inRows}}
    SELECT (
        SELECT seq FROM millrace_runs
        WHERE kind = wanted.value ->> 'kind' AND outcome IS NULL AND (locked_until IS NULL OR locked_until <= {{now}})
        ORDER BY due_at LIMIT 1)
    FROM {{elements "$1"}} AS wanted
{{endRows}}
