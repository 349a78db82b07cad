-- Retention counts from when an event was last seen: from its latest repeat, or the end of its parking.
UPDATE millrace_inbox SET received_at = {{greatest}}(received_at, {{now}}, $2)
WHERE event_hash {{inRows}} SELECT hash FROM {{template "each_hash.sql"}} {{endRows}}
