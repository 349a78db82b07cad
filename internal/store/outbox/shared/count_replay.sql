SELECT count(*) FROM millrace_outbox WHERE {{template "replayable.sql"}}
