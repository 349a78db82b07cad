DROP INDEX IF EXISTS millrace_outbox_key;
DROP INDEX IF EXISTS millrace_outbox_id;
DROP INDEX IF EXISTS millrace_runs_key;
DROP INDEX IF EXISTS millrace_outbox_correlation;
DROP INDEX IF EXISTS millrace_runs_correlation;
DROP INDEX IF EXISTS millrace_runs_cause;
