SELECT count(*) = 6 FROM sqlite_schema WHERE name IN ('millrace_outbox_key', 'millrace_outbox_id', 'millrace_runs_key',
        'millrace_outbox_correlation', 'millrace_runs_correlation', 'millrace_runs_cause')
