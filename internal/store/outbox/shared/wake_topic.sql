-- Rows in others' hands are passed over, so that this cannot deadlock with their marking.
UPDATE millrace_outbox SET next_attempt_at = NULL WHERE seq {{inRows}}
    SELECT seq FROM millrace_outbox
    WHERE attempts > 0 AND sent_at IS NULL AND skipped_at IS NULL AND topic = $1 AND next_attempt_at > {{now}} {{skipLocked}}
{{endRows}}
