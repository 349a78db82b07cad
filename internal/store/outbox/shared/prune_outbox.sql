-- A skipped row is the record of the skip, and has a retention of its own. The lock keeps a replay from losing a row.
DELETE FROM millrace_outbox WHERE seq {{inRows}}
    SELECT seq FROM millrace_outbox
    WHERE coalesce(sent_at, skipped_at) < {{before "$1"}} AND sent_at < $3 AND sent_at IS NOT NULL
    ORDER BY coalesce(sent_at, skipped_at) LIMIT $2 {{skipLocked}}
{{endRows}} AND {{skipFsync}}
