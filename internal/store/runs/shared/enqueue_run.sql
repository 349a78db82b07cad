-- No row means that an unfinished run has the unique key, or that the same cause has enqueued this run before.
-- DO UPDATE would lock that run against its worker.
INSERT INTO millrace_runs (id, kind, unique_key, headers, args, created_at, due_at, locked_until, hook_due_at)
VALUES ($1, $2, nullif($3, ''), $4, $5, {{now}}, coalesce($6, CASE WHEN {{after "$7"}} < $9 THEN $9 ELSE {{after "$7"}} END),
    {{template "long_ago.sql"}}, CASE WHEN $8 THEN {{now}} END)
ON CONFLICT DO NOTHING
RETURNING id
