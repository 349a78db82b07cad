seq {{inRows}}
    SELECT seq FROM millrace_outbox WHERE coalesce(sent_at, skipped_at) IS NULL AND id {{amongTexts "$1"}}
    UNION ALL
    SELECT seq FROM millrace_outbox WHERE (sent_at IS NOT NULL OR skipped_at IS NOT NULL) AND {{template "indexed_id.sql"}} {{amongTexts "$1"}}
{{endRows}}
