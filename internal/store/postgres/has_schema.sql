SELECT to_regclass('millrace_migrations') IS NOT NULL
