-- A build that was cut short leaves an index that is not valid. $1 is the quoted schema.
SELECT count(*) = 6 FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
WHERE i.indisvalid AND c.relnamespace = to_regnamespace($1)
    AND c.relname IN ('millrace_outbox_key', 'millrace_outbox_id', 'millrace_runs_key',
        'millrace_outbox_correlation', 'millrace_runs_correlation', 'millrace_runs_cause')
