{{/* No migration makes these, since SQLite keeps every writer waiting meanwhile. The quotes keep the schema off
the tables, since it takes that from the index's name. */ -}}
CREATE INDEX millrace_outbox_key ON "millrace_outbox" (aggregate_key)
    WHERE (sent_at IS NOT NULL OR skipped_at IS NOT NULL) AND aggregate_key <> '';
CREATE INDEX millrace_outbox_id ON "millrace_outbox" (id)
    WHERE sent_at IS NOT NULL OR skipped_at IS NOT NULL;
CREATE INDEX millrace_runs_key ON "millrace_runs" (unique_key)
    WHERE finished_at IS NOT NULL AND unique_key IS NOT NULL;
