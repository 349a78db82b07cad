-- mark_sent for a retention of 0s.
DELETE FROM millrace_outbox WHERE seq {{among "$1"}} AND {{unsettled}} AND {{skipFsync}}
