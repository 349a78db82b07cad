{{/* No migration makes these, since SQLite keeps every writer waiting meanwhile. The quotes keep the schema off
the tables, since it takes that from the index's name. */ -}}
CREATE INDEX millrace_outbox_key ON "millrace_outbox" (aggregate_key)
    WHERE (sent_at IS NOT NULL OR skipped_at IS NOT NULL) AND aggregate_key <> '';
CREATE INDEX millrace_outbox_id ON "millrace_outbox" (id)
    WHERE sent_at IS NOT NULL OR skipped_at IS NOT NULL;
CREATE INDEX millrace_runs_key ON "millrace_runs" (unique_key)
    WHERE finished_at IS NOT NULL AND unique_key IS NOT NULL;
CREATE INDEX millrace_outbox_correlation ON "millrace_outbox" (headers ->> 'correlation_id')
    WHERE (sent_at IS NOT NULL OR skipped_at IS NOT NULL) AND headers ->> 'correlation_id' IS NOT NULL;
CREATE INDEX millrace_runs_correlation ON "millrace_runs" (headers ->> 'correlation_id')
    WHERE finished_at IS NOT NULL AND headers ->> 'correlation_id' IS NOT NULL;
CREATE INDEX millrace_runs_cause ON "millrace_runs" (headers ->> 'cause_hash')
    WHERE finished_at IS NOT NULL AND headers ->> 'cause_hash' IS NOT NULL;
