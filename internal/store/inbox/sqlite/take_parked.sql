-- A write, since a deferred transaction that has read could not wait for SQLite's one lock.
UPDATE millrace_parked SET attempts = attempts WHERE seq {{among "$1"}} AND {{template "is_takeable.sql"}}
RETURNING {{template "parked_columns.sql"}}
