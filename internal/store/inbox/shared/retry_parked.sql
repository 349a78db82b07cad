-- Whichever event was named, its queue starts from the head.
UPDATE millrace_parked SET tried_at = NULL
WHERE is_head AND hold IS NULL AND aggregate_hash IN (SELECT aggregate_hash FROM millrace_parked WHERE seq {{among "$1"}})
