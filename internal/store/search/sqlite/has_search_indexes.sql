SELECT count(*) = 3 FROM sqlite_schema WHERE name IN ('millrace_outbox_key', 'millrace_outbox_id', 'millrace_runs_key')
