-- +goose Up
CREATE TABLE millrace_runs (
    seq          INTEGER PRIMARY KEY AUTOINCREMENT,
    id           TEXT NOT NULL UNIQUE,
    kind         TEXT NOT NULL,
    unique_key   TEXT,
    created_at   TEXT NOT NULL,
    due_at       TEXT NOT NULL,
    -- Set while a worker holds the run. One that is still set at a claim tells of a crash.
    lease_token  INTEGER,
    locked_until TEXT,
    failures     INTEGER NOT NULL DEFAULT 0,
    crashes      INTEGER NOT NULL DEFAULT 0,
    cancelled_at TEXT,
    finished_at  TEXT,
    -- Null until finished: succeeded, failed or cancelled.
    outcome      TEXT,
    last_error   TEXT,
    headers      TEXT NOT NULL,
    args         TEXT NOT NULL,
    checkpoint   TEXT
);

CREATE INDEX millrace_runs_due ON millrace_runs (kind, due_at) WHERE outcome IS NULL;
-- Spelt unlike the index above, so that stale statistics cannot lead a lookup by key to that one.
CREATE UNIQUE INDEX millrace_runs_unique ON millrace_runs (unique_key, kind) WHERE finished_at IS NULL AND unique_key IS NOT NULL;
CREATE INDEX millrace_runs_age ON millrace_runs (finished_at) WHERE finished_at IS NOT NULL;
CREATE INDEX millrace_runs_failed ON millrace_runs (seq) WHERE outcome = 'failed';

CREATE TABLE millrace_schedules (
    name         TEXT PRIMARY KEY,
    spec         TEXT NOT NULL,
    next_at      TEXT NOT NULL,
    last_tick_at TEXT,
    -- The processes that have this spec keep moving it on. Once it passes, another spec may take over.
    backed_until TEXT
);
