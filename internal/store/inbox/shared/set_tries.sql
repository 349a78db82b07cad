UPDATE millrace_tries SET tries = $2, company = $3
WHERE event_hash {{inRows}} SELECT hash FROM {{template "each_hash.sql"}} {{endRows}} AND {{skipFsync}}
