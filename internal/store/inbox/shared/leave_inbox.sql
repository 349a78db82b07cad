-- An event that was passed over has not been applied, so it must not look like a repeat later.
DELETE FROM millrace_inbox WHERE event_hash {{inRows}} SELECT hash FROM {{template "each_hash.sql"}} {{endRows}}
