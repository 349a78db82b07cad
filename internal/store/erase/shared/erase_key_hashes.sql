-- The row stays, so a repeat of its event is still a duplicate.
UPDATE millrace_inbox SET key_hash = NULL WHERE key_hash = $1 AND $2 IN ('', topic)
