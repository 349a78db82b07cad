-- A write that changes nothing takes SQLite's one lock, even in a deferred transaction.
DELETE FROM millrace_parked WHERE false
