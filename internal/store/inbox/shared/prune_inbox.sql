-- A parked event keeps its row, or a repeat of it would queue behind it and apply twice.
DELETE FROM millrace_inbox WHERE event_hash {{inRows}}
    SELECT event_hash FROM millrace_inbox i
    WHERE received_at < {{before "$1"}} AND received_at < $3
        AND NOT EXISTS (SELECT 1 FROM millrace_parked p WHERE p.event_hash = i.event_hash AND p.skipped_at IS NULL)
    ORDER BY received_at LIMIT $2 {{skipLocked}}
{{endRows}} AND {{skipFsync}}
