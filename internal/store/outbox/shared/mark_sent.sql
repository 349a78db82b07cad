-- An acknowledgement is a fact whoever holds the lease now. A skip must never look like a send.
UPDATE millrace_outbox SET sent_at = {{greatest}}({{now}}, $3), locked_until = NULL, locked_by = NULL, next_attempt_at = NULL
WHERE {{template "is_pending_among.sql"}} AND {{skipFsync}}
