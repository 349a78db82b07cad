-- A record stays if its process died after the commit, or if its event was parked for an operator.
DELETE FROM millrace_tries WHERE event_hash {{inRows}}
    SELECT event_hash FROM millrace_tries WHERE noted_at < {{before "$1"}} AND noted_at < $3 LIMIT $2 {{skipLocked}}
{{endRows}} AND {{skipFsync}}
