-- +goose Up
CREATE TABLE millrace_inbox (
    -- Of consumer, topic and id: a stranger's id may be too long to index, or not be text.
    event_hash  BLOB PRIMARY KEY,
    consumer    TEXT NOT NULL,
    topic       TEXT NOT NULL,
    event_id    TEXT NOT NULL,
    received_at TEXT NOT NULL
) WITHOUT ROWID;

CREATE INDEX millrace_inbox_age ON millrace_inbox (received_at);

CREATE TABLE millrace_parked (
    seq            INTEGER PRIMARY KEY AUTOINCREMENT,
    event_hash     BLOB NOT NULL,
    aggregate_hash BLOB NOT NULL,
    consumer       TEXT NOT NULL,
    topic          TEXT NOT NULL,
    event_id       TEXT NOT NULL,
    -- The first of its aggregate's queue: the only one that may be tried.
    is_head        INTEGER NOT NULL,
    attempts       INTEGER NOT NULL,
    last_error     TEXT,
    parked_at      TEXT NOT NULL,
    -- Null on a head means: try it now.
    tried_at       TEXT,
    skipped_at     TEXT,
    raw_id         BLOB NOT NULL,
    aggregate_key  BLOB NOT NULL,
    headers        BLOB NOT NULL,
    payload        BLOB
);

CREATE UNIQUE INDEX millrace_parked_event ON millrace_parked (event_hash) WHERE skipped_at IS NULL;
CREATE INDEX millrace_parked_queue ON millrace_parked (aggregate_hash, seq) WHERE skipped_at IS NULL;
CREATE INDEX millrace_parked_heads ON millrace_parked (consumer, topic, tried_at) WHERE is_head;
