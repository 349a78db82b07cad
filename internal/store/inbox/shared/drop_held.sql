DELETE FROM millrace_parked WHERE seq {{among "$1"}}
