DELETE FROM millrace_outbox WHERE seq {{inRows}}
    SELECT seq FROM millrace_outbox
    WHERE coalesce(sent_at, skipped_at) < {{before "$1"}} AND skipped_at < $3 AND sent_at IS NULL
    ORDER BY coalesce(sent_at, skipped_at) LIMIT $2 {{skipLocked}}
{{endRows}} AND {{skipFsync}}
