UPDATE millrace_tries SET tries = tries - 1
WHERE event_hash {{inRows}} SELECT hash FROM {{template "each_hash.sql"}} {{endRows}} AND tries > 0 AND {{skipFsync}}
