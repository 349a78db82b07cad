-- Those that erase_runs has left. A cancelled run that is still under way has finished_at, but no outcome.
SELECT (SELECT count(*) FROM millrace_runs WHERE finished_at IS NULL AND unique_key = $1)
    + (SELECT count(*) FROM millrace_runs
        WHERE finished_at IS NOT NULL AND unique_key IS NOT NULL AND {{template "is_sought_key.sql" "unique_key"}}
            AND (outcome IS NULL OR outcome = 'failed' OR $2 <> ''))
