SELECT coalesce(max(version_id), 0) FROM millrace_migrations
