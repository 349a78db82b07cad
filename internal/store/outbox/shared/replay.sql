-- One statement, so that a forwarder never sees a later event of an aggregate without the earlier.
UPDATE millrace_outbox SET was_sent_at = sent_at, sent_at = NULL, skipped_at = NULL, replayed_at = {{now}}, attempts = 0, last_error = NULL, error_class = NULL
WHERE {{template "replayable.sql"}}
