-- The first step of a move to the aggregate's own queue. A row must look skipped before the unique index allows its copy.
UPDATE millrace_parked SET skipped_at = {{now}} WHERE seq {{among "$1"}} AND skipped_at IS NULL RETURNING seq
