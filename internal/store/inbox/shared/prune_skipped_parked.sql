DELETE FROM millrace_parked WHERE seq {{inRows}}
    SELECT seq FROM millrace_parked WHERE skipped_at < {{before "$1"}} AND skipped_at < $3 LIMIT $2 {{skipLocked}}
{{endRows}} AND {{skipFsync}}
