-- When the first free run of each kind in $1 is due. It only reads, so an idle worker takes no lock.
SELECT wanted.value ->> 'kind', {{now}}, (
    SELECT due_at FROM millrace_runs
    WHERE kind = wanted.value ->> 'kind' AND outcome IS NULL AND (locked_until IS NULL OR locked_until <= {{now}})
    ORDER BY due_at LIMIT 1)
FROM {{elements "$1"}} AS wanted
