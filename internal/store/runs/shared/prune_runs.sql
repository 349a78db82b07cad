DELETE FROM millrace_runs WHERE seq {{inRows}}
    SELECT seq FROM millrace_runs WHERE finished_at < {{before "$1"}} AND finished_at < $3 AND outcome IS NOT NULL AND NOT {{template "owes_hook.sql"}}
    ORDER BY finished_at LIMIT $2 {{skipLocked}}
{{endRows}} AND {{skipFsync}}
