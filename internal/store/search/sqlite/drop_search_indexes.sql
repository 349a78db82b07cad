DROP INDEX IF EXISTS millrace_outbox_key;
DROP INDEX IF EXISTS millrace_outbox_id;
DROP INDEX IF EXISTS millrace_runs_key;
