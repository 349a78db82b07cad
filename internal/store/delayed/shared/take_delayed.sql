SELECT seq FROM millrace_delayed WHERE seq {{among "$1"}} {{skipLocked}}
