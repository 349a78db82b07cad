-- In our own schema only: one later on the search path may be another service's.
SELECT to_regclass(nullif($1::text, '') || '.millrace_migrations') IS NOT NULL
