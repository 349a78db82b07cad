-- It changes nothing, but keeps these runs as they are until the transaction ends.
UPDATE millrace_runs SET failures = failures WHERE seq {{among "$1"}}
