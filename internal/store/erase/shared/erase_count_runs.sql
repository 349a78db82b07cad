-- Those that erase_runs has left.
SELECT (SELECT count(*) FROM millrace_runs WHERE finished_at IS NULL AND unique_key = $1)
    + (SELECT count(*) FROM millrace_runs
        WHERE finished_at IS NOT NULL AND unique_key IS NOT NULL AND {{template "is_sought_key.sql" "unique_key"}}
            AND (outcome = 'failed' OR $2 <> ''))
