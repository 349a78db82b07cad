-- $1 lists ids, unique keys, correlation ids and the hashes of causes. Each branch has an index of its own.
-- With $3, the runs that have failed or are unfinished lead.
SELECT entry.*, coalesce({{template "run_header.sql" "correlation_id"}}, ''), coalesce({{template "run_header.sql" "cause_id"}}, ''),
    coalesce({{template "run_header.sql" "cause_hash"}}, '')
FROM ({{template "run_entries.sql"}}WHERE seq {{inRows}}
    SELECT seq FROM millrace_runs WHERE id {{template "among_ids.sql"}}
    UNION ALL
    SELECT seq FROM millrace_runs WHERE finished_at IS NULL AND unique_key {{template "among_ids.sql"}}
    UNION ALL
    SELECT seq FROM millrace_runs WHERE outcome IS NULL AND ({{template "run_header.sql" "cause_hash"}} {{amongTexts "$1"}}
        OR {{template "run_header.sql" "correlation_id"}} {{amongTexts "$1"}})
    UNION ALL
    SELECT seq FROM millrace_runs WHERE finished_at IS NOT NULL AND unique_key IS NOT NULL AND {{template "among_keys.sql" "unique_key"}}
    UNION ALL
    SELECT seq FROM millrace_runs WHERE finished_at IS NOT NULL AND {{template "run_header.sql" "cause_hash"}} IS NOT NULL
        AND {{template "among_run_headers.sql" "cause_hash"}}
    UNION ALL
    SELECT seq FROM millrace_runs WHERE finished_at IS NOT NULL AND {{template "run_header.sql" "correlation_id"}} IS NOT NULL
        AND {{template "among_run_headers.sql" "correlation_id"}}
{{endRows}}) entry JOIN millrace_runs stored ON stored.seq = entry.seq
ORDER BY ($3 AND coalesce(stored.outcome, 'failed') = 'failed') DESC, entry.seq DESC LIMIT $2
