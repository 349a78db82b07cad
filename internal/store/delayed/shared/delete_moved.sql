DELETE FROM millrace_delayed WHERE seq {{among "$1"}}
