-- +goose Up
-- Of replicas that start together, only one can record a version.
CREATE UNIQUE INDEX millrace_migrations_version ON millrace_migrations (version_id);

-- A later migration that older builds can live with says so here, which allows a rolling deploy.
CREATE TABLE millrace_compatibility (version INTEGER PRIMARY KEY, oldest_build INTEGER NOT NULL);

-- Times are RFC 3339 in UTC with milliseconds, which sort as text. A trigger cannot set NEW
-- here, so the columns that it fills in after the insert allow null.
CREATE TABLE millrace_outbox (
    seq             INTEGER PRIMARY KEY AUTOINCREMENT,
    -- The aggregate as a number: the seq of its first event. A keyless event is a lane of its own.
    lane            INTEGER,
    position        INTEGER,
    created_at      TEXT,
    size            INTEGER,
    attempts        INTEGER NOT NULL DEFAULT 0,
    id              TEXT,
    topic           TEXT NOT NULL,
    aggregate_key   TEXT,
    type            TEXT NOT NULL,
    sent_at         TEXT,
    skipped_at      TEXT,
    replayed_at     TEXT,
    -- What sent_at was before the replay.
    was_sent_at     TEXT,
    next_attempt_at TEXT,
    locked_until    TEXT,
    locked_by       INTEGER,
    last_error      TEXT,
    headers         TEXT,
    payload         BLOB
);

CREATE INDEX millrace_outbox_pending ON millrace_outbox (lane, position)
    WHERE sent_at IS NULL AND skipped_at IS NULL;

CREATE INDEX millrace_outbox_age ON millrace_outbox
    (coalesce(sent_at, skipped_at), coalesce(replayed_at, created_at));

CREATE INDEX millrace_outbox_blocked ON millrace_outbox (seq)
    WHERE attempts > 0 AND sent_at IS NULL AND skipped_at IS NULL;

CREATE TABLE millrace_aggregates (
    topic         TEXT NOT NULL,
    aggregate_key TEXT NOT NULL,
    lane          INTEGER NOT NULL,
    position      INTEGER NOT NULL,
    PRIMARY KEY (topic, aggregate_key)
) WITHOUT ROWID;

-- +goose StatementBegin
CREATE TRIGGER millrace_admit_event BEFORE INSERT ON millrace_outbox BEGIN
    SELECT CASE
        WHEN coalesce(length(CAST(NEW.type AS BLOB)), 0) NOT BETWEEN 1 AND 255
            THEN RAISE(ABORT, 'millrace_outbox: type must have 1 to 255 bytes')
        WHEN typeof(NEW.topic) <> 'text' OR length(NEW.topic) NOT BETWEEN 1 AND 249
            OR length(NEW.topic) <> length(CAST(NEW.topic AS BLOB))
            OR NEW.topic IN ('.', '..') OR NEW.topic GLOB '*[^A-Za-z0-9._-]*'
            THEN RAISE(ABORT, 'millrace_outbox: topic must be 1 to 249 letters, digits, dots, underscores or hyphens')
        WHEN length(CAST(NEW.id AS BLOB)) > 255
            THEN RAISE(ABORT, 'millrace_outbox: id must have at most 255 bytes')
        WHEN length(CAST(NEW.aggregate_key AS BLOB)) > 1024
            THEN RAISE(ABORT, 'millrace_outbox: aggregate_key must have at most 1024 bytes')
        WHEN NEW.created_at IS NOT NULL AND julianday(NEW.created_at) IS NULL
            THEN RAISE(ABORT, 'millrace_outbox: created_at must be a time')
        WHEN NEW.headers IS NULL THEN NULL
        WHEN NOT json_valid(CAST(NEW.headers AS TEXT))
            THEN RAISE(ABORT, 'millrace_outbox: headers must be a JSON object of strings')
        WHEN json_type(CAST(NEW.headers AS TEXT)) <> 'object'
            OR EXISTS (SELECT 1 FROM json_each(CAST(NEW.headers AS TEXT)) WHERE type <> 'text')
            THEN RAISE(ABORT, 'millrace_outbox: headers must be a JSON object of strings')
    END;
END;
-- +goose StatementEnd

-- SQLite has one writer at a time, so insert order is commit order.
-- +goose StatementBegin
CREATE TRIGGER millrace_number_event AFTER INSERT ON millrace_outbox BEGIN
    INSERT INTO millrace_aggregates (topic, aggregate_key, lane, position)
    SELECT NEW.topic, CAST(NEW.aggregate_key AS TEXT), NEW.seq, 1 WHERE length(CAST(NEW.aggregate_key AS BLOB)) > 0
    ON CONFLICT (topic, aggregate_key) DO UPDATE SET position = position + 1;

    UPDATE millrace_outbox SET
        (lane, position) = (
            SELECT coalesce(max(a.lane), NEW.seq), coalesce(max(a.position), 0) FROM millrace_aggregates a
            WHERE a.topic = NEW.topic AND a.aggregate_key = CAST(NEW.aggregate_key AS TEXT)),
        id = coalesce(nullif(CAST(id AS TEXT), ''), lower(
            hex(randomblob(4)) || '-' || hex(randomblob(2)) || '-4' || substr(hex(randomblob(2)), 2) || '-' ||
            substr('89ab', 1 + (random() & 3), 1) || substr(hex(randomblob(2)), 2) || '-' || hex(randomblob(6)))),
        aggregate_key = coalesce(CAST(aggregate_key AS TEXT), ''),
        headers = coalesce(CAST(headers AS TEXT), '{}'),
        payload = CAST(payload AS BLOB),
        created_at = strftime('%Y-%m-%dT%H:%M:%fZ', coalesce(created_at, 'now')),
        size = coalesce(length(CAST(payload AS BLOB)), 0) + coalesce(length(CAST(headers AS BLOB)), 0)
            + coalesce(length(CAST(aggregate_key AS BLOB)), 0)
    WHERE seq = NEW.seq;
END;
-- +goose StatementEnd
