-- In the current schema only: one later on the search path may be another service's.
SELECT to_regclass(quote_ident(current_schema()) || '.millrace_migrations') IS NOT NULL
