-- The token leaves alone a lease that has passed to a peer.
UPDATE millrace_outbox SET locked_until = NULL, locked_by = NULL WHERE seq {{among "$1"}} AND locked_by = $2
