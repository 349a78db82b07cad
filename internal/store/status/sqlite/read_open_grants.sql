-- SQLite has no roles.
SELECT '', '' WHERE false
