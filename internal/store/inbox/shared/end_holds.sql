-- What is left of these are events that an operator skipped, and that the position has now passed.
UPDATE millrace_parked SET hold = NULL WHERE seq {{among "$1"}} AND skipped_at IS NOT NULL
