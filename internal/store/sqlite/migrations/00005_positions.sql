-- +goose Up
INSERT INTO millrace_compatibility (version, oldest_build) VALUES (5, 4);

-- How far each consumer has come, kept beside its effects: Kafka's own offsets can be lost or go stale.
CREATE TABLE millrace_positions (
    consumer     TEXT NOT NULL,
    topic        TEXT NOT NULL,
    partition_id INTEGER NOT NULL,
    -- Empty if the broker gives topics no id.
    topic_id     TEXT NOT NULL,
    -- Every record before it is handled, or was counted as dropped.
    next_offset  INTEGER NOT NULL,
    log_end      INTEGER NOT NULL,
    -- Rises with each new owner of the partition, which fences the last one.
    epoch        INTEGER NOT NULL,
    saved_at     TEXT NOT NULL,
    -- After all that was handled from a replaced log, and before anything from the new one.
    replaced_at  TEXT,
    PRIMARY KEY (consumer, topic, partition_id)
) WITHOUT ROWID;

-- A column of the key that does not apply to a kind is empty.
CREATE TABLE millrace_warnings (
    kind          TEXT NOT NULL,
    consumer      TEXT NOT NULL,
    topic         TEXT NOT NULL,
    other_service TEXT NOT NULL,
    loop_name     TEXT NOT NULL,
    records       INTEGER NOT NULL,
    cause         TEXT NOT NULL,
    seen_at       TEXT NOT NULL,
    -- Null on one that stays until an operator acknowledges it.
    expires_at    TEXT,
    PRIMARY KEY (kind, consumer, topic, other_service, loop_name)
);

-- A handler's try that has begun and not ended. One that is found after a restart may have killed its process.
CREATE TABLE millrace_tries (
    event_hash BLOB PRIMARY KEY,
    tries      INTEGER NOT NULL,
    noted_at   TEXT NOT NULL
) WITHOUT ROWID;

-- What operators see of a consumer, and what they ask of it. A row stays until they remove it.
CREATE TABLE millrace_subscriptions (
    consumer         TEXT NOT NULL,
    topic            TEXT NOT NULL,
    -- Empty if the subscriber is the user's own.
    group_id         TEXT NOT NULL,
    paused_at        TEXT,
    -- The flags of a reset that has begun and not ended, or empty.
    unfinished_reset TEXT NOT NULL DEFAULT '',
    lag              INTEGER NOT NULL DEFAULT 0,
    -- When the oldest unhandled record was written.
    oldest_at        TEXT,
    -- True if the topic has never held a record.
    never_written    INTEGER NOT NULL DEFAULT 0,
    measured_at      TEXT,
    last_error       TEXT NOT NULL DEFAULT '',
    last_error_at    TEXT,
    seen_at          TEXT NOT NULL,
    PRIMARY KEY (consumer, topic)
) WITHOUT ROWID;

-- The heartbeat of each process that has a subscription.
CREATE TABLE millrace_replicas (
    consumer TEXT NOT NULL,
    topic    TEXT NOT NULL,
    replica  TEXT NOT NULL,
    -- consuming, waiting or paused.
    state    TEXT NOT NULL,
    seen_at  TEXT NOT NULL,
    PRIMARY KEY (consumer, topic, replica)
) WITHOUT ROWID;

-- An event that is not yet due. It moves to the outbox when it is, and only then takes a position.
CREATE TABLE millrace_delayed (
    seq           INTEGER PRIMARY KEY AUTOINCREMENT,
    id            TEXT NOT NULL,
    topic         TEXT NOT NULL,
    aggregate_key TEXT NOT NULL,
    type          TEXT NOT NULL,
    headers       TEXT NOT NULL,
    payload       BLOB,
    created_at    TEXT NOT NULL,
    due_at        TEXT NOT NULL
);

CREATE INDEX millrace_delayed_due ON millrace_delayed (due_at, seq);
CREATE INDEX millrace_delayed_id ON millrace_delayed (id, topic);

CREATE TABLE millrace_services (
    name    TEXT PRIMARY KEY NOT NULL,
    seen_at TEXT NOT NULL
);

-- One row, which tells this schema from every other.
CREATE TABLE millrace_identity (
    only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
    id       TEXT NOT NULL
);

INSERT INTO millrace_identity (id) VALUES (lower(hex(randomblob(16))));

-- True on a row that is there only for builds of schema 4, which know some strangers' records by a
-- coarser hash. It proves nothing to a later build. Null on the rows that those builds write.
ALTER TABLE millrace_inbox ADD COLUMN is_alias INTEGER;

-- The first 8 bytes of the SHA-256 of the event's key, by which a search finds it. No index has it: a scan
-- of these narrow rows is quick enough, and costs consumers nothing. Null on aliases and on those builds' rows.
ALTER TABLE millrace_inbox ADD COLUMN key_hash BLOB;

-- What kind of failure last_error tells of, if that changes what a forwarder does next.
ALTER TABLE millrace_outbox ADD COLUMN error_class TEXT;

-- Where a parked event's record is in Kafka. Null if it came by another transport, or was parked by a build of schema 4.
ALTER TABLE millrace_parked ADD COLUMN record_partition INTEGER;
ALTER TABLE millrace_parked ADD COLUMN record_offset INTEGER;
ALTER TABLE millrace_parked ADD COLUMN record_time TEXT;

ALTER TABLE millrace_runs ADD COLUMN outages INTEGER NOT NULL DEFAULT 0;

-- Since when the run has put itself off with RetryAfter. An attempt that fails clears it.
ALTER TABLE millrace_runs ADD COLUMN deferred_at TEXT;
CREATE INDEX millrace_runs_deferred ON millrace_runs (deferred_at) WHERE deferred_at IS NOT NULL AND finished_at IS NULL;

-- Set on a run that has a failure hook, until that commits: the earliest time for its next try.
ALTER TABLE millrace_runs ADD COLUMN hook_due_at TEXT;
ALTER TABLE millrace_runs ADD COLUMN hook_tries INTEGER NOT NULL DEFAULT 0;
ALTER TABLE millrace_runs ADD COLUMN hook_error TEXT;
ALTER TABLE millrace_runs ADD COLUMN hook_done_at TEXT;
CREATE INDEX millrace_runs_hooks ON millrace_runs (kind, hook_due_at) WHERE outcome = 'failed' AND hook_due_at IS NOT NULL AND cancelled_at IS NULL;

CREATE INDEX millrace_parked_untried ON millrace_parked (consumer, topic, seq) WHERE is_head AND tried_at IS NULL;
