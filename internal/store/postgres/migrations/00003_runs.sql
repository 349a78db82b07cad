-- +goose Up
SELECT pg_advisory_xact_lock(hashtext('millrace_migrations'));

CREATE TABLE millrace_runs (
    seq          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id           text NOT NULL UNIQUE,
    kind         text NOT NULL,
    unique_key   text,
    created_at   timestamptz NOT NULL,
    due_at       timestamptz NOT NULL,
    -- Set while a worker holds the run. One that is still set at a claim tells of a crash.
    lease_token  bigint,
    locked_until timestamptz,
    failures     integer NOT NULL DEFAULT 0,
    crashes      integer NOT NULL DEFAULT 0,
    cancelled_at timestamptz,
    finished_at  timestamptz,
    -- Null until finished: succeeded, failed or cancelled.
    outcome      text,
    last_error   text,
    headers      text NOT NULL,
    args         text NOT NULL,
    checkpoint   text
) WITH (fillfactor = 80, autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 5000,
    vacuum_index_cleanup = on, vacuum_truncate = off);

CREATE INDEX millrace_runs_due ON millrace_runs (kind, due_at) WHERE outcome IS NULL;
-- Spelt unlike the index above, so that stale statistics cannot lead a lookup by key to that one.
CREATE UNIQUE INDEX millrace_runs_unique ON millrace_runs (unique_key, kind) WHERE finished_at IS NULL AND unique_key IS NOT NULL;
CREATE INDEX millrace_runs_age ON millrace_runs (finished_at) WHERE finished_at IS NOT NULL;
CREATE INDEX millrace_runs_failed ON millrace_runs (seq) WHERE outcome = 'failed';

CREATE TABLE millrace_schedules (
    name         text PRIMARY KEY,
    spec         text NOT NULL,
    next_at      timestamptz NOT NULL,
    last_tick_at timestamptz,
    -- The processes that have this spec keep moving it on. Once it passes, another spec may take over.
    backed_until timestamptz
);
