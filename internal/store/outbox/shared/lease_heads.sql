-- Only a head is leased. It stays pending until its whole chain is settled, which keeps the
-- rows behind it from peers. A lease that a crash loses costs a repeat, so it skips the fsync.
UPDATE millrace_outbox SET locked_until = {{after "$3"}}, locked_by = $4
WHERE seq {{inRows}}
    SELECT seq FROM millrace_outbox
    WHERE {{template "is_pending_among.sql"}}
        AND (locked_until IS NULL OR locked_until <= {{now}})
        AND (next_attempt_at IS NULL OR next_attempt_at <= {{now}})
    {{skipLocked}}
{{endRows}} AND {{skipFsyncIfAlone}}
RETURNING seq, lane
