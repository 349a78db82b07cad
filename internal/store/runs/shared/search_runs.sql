-- $1 is an id or a unique key. Each branch has an index of its own.
{{template "run_entries.sql"}}WHERE seq {{inRows}}
    SELECT seq FROM millrace_runs WHERE id = $1
    UNION ALL
    SELECT seq FROM millrace_runs WHERE finished_at IS NULL AND unique_key = $1
    UNION ALL
    SELECT seq FROM (SELECT seq FROM millrace_runs
        WHERE finished_at IS NOT NULL AND unique_key IS NOT NULL AND {{template "is_sought_key.sql" "unique_key"}}
        ORDER BY seq DESC LIMIT $2) finished
{{endRows}}
ORDER BY seq DESC LIMIT $2
