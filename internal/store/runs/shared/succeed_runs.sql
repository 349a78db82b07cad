-- finish_run for the runs that have succeeded, given as pairs of a seq and a token. It passes over one that a
-- transaction has locked, which must not hold up the others.
UPDATE millrace_runs
SET outcome = 'succeeded', finished_at = {{greatest}}({{now}}, $2), lease_token = NULL, locked_until = NULL, hook_error = NULL, hook_tries = 0
WHERE seq {{inRows}}
    SELECT (
        SELECT seq FROM millrace_runs
        WHERE seq = CAST(held.value ->> 0 AS bigint) AND lease_token = CAST(held.value ->> 1 AS bigint) {{skipLocked}})
    FROM {{elements "$1"}} AS held
{{endRows}}
RETURNING seq
