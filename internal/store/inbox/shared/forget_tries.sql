DELETE FROM millrace_tries WHERE event_hash {{inRows}} SELECT hash FROM {{template "each_hash.sql"}} {{endRows}} AND {{skipFsync}}
