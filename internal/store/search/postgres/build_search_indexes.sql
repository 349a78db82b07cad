{{/* As in migration 5. The quotes keep the schema off the names, where it may not stand. */ -}}
CREATE INDEX CONCURRENTLY "millrace_outbox_key" ON millrace_outbox (hashtext(aggregate_key), seq)
    WHERE (sent_at IS NOT NULL OR skipped_at IS NOT NULL) AND aggregate_key <> '';
CREATE INDEX CONCURRENTLY "millrace_outbox_id" ON millrace_outbox (id COLLATE "C")
    WHERE sent_at IS NOT NULL OR skipped_at IS NOT NULL;
CREATE INDEX CONCURRENTLY "millrace_runs_key" ON millrace_runs (hashtext(unique_key), seq)
    WHERE finished_at IS NOT NULL AND unique_key IS NOT NULL;
CREATE INDEX CONCURRENTLY "millrace_outbox_correlation" ON millrace_outbox (hashtext(headers ->> 'correlation_id'))
    WHERE (sent_at IS NOT NULL OR skipped_at IS NOT NULL) AND headers ->> 'correlation_id' IS NOT NULL;
CREATE INDEX CONCURRENTLY "millrace_runs_correlation" ON millrace_runs (hashtext(headers::json ->> 'correlation_id'))
    WHERE finished_at IS NOT NULL AND headers::json ->> 'correlation_id' IS NOT NULL;
CREATE INDEX CONCURRENTLY "millrace_runs_cause" ON millrace_runs (hashtext(headers::json ->> 'cause_hash'))
    WHERE finished_at IS NOT NULL AND headers::json ->> 'cause_hash' IS NOT NULL;
