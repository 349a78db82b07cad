-- mark_sent for a retention of 0s.
DELETE FROM millrace_outbox WHERE {{template "is_pending_among.sql"}} AND {{skipFsync}}
