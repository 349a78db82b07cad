-- +goose Up
INSERT INTO millrace_compatibility (version, oldest_build) VALUES (7, 5);

-- PostgreSQL's migration explains the columns.
CREATE TABLE millrace_marks (
    aggregate_hash BLOB PRIMARY KEY,
    consumer       TEXT NOT NULL,
    topic          TEXT NOT NULL,
    marks          TEXT NOT NULL,
    previous       TEXT NOT NULL DEFAULT '',
    waiting        INTEGER NOT NULL DEFAULT false,
    busy_until     TEXT NOT NULL,
    -- As in millrace_inbox. It is how the trigger below finds the row.
    key_hash       BLOB NOT NULL
) WITHOUT ROWID;

CREATE INDEX millrace_marks_age ON millrace_marks (busy_until);
CREATE INDEX millrace_marks_key ON millrace_marks (key_hash);

CREATE TABLE millrace_starts (
    consumer      TEXT NOT NULL,
    topic         TEXT NOT NULL,
    starts_at     TEXT,
    from_start_at TEXT,
    salt          TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (consumer, topic)
);

ALTER TABLE millrace_subscriptions ADD COLUMN began_at TEXT;

ALTER TABLE millrace_parked ADD COLUMN hold TEXT;
ALTER TABLE millrace_parked ADD COLUMN producer TEXT;
ALTER TABLE millrace_parked ADD COLUMN stamp_position INTEGER;
ALTER TABLE millrace_parked ADD COLUMN stamp_previous INTEGER;
ALTER TABLE millrace_parked ADD COLUMN stamp_time INTEGER;
ALTER TABLE millrace_parked ADD COLUMN reached INTEGER;
CREATE INDEX millrace_parked_held ON millrace_parked (aggregate_hash, is_head, stamp_position) WHERE hold IS NOT NULL;

-- Null on the rows that builds of schema 5 write.
ALTER TABLE millrace_inbox ADD COLUMN checked INTEGER;

-- Such a build knows an event by its hash alone, where later ones put the time of a UUIDv7 first. It knows no
-- positions, so it blanks the marks, which would show a false gap, and it stops where an event waits.
-- +goose StatementBegin
CREATE TRIGGER millrace_inbox_guides_schema_5 BEFORE INSERT ON millrace_inbox WHEN NEW.checked IS NULL AND NEW.key_hash IS NOT NULL
BEGIN
    SELECT RAISE(ABORT, 'an event of this key waits for missing ones, which only a newer build of Millrace can put in order')
    FROM millrace_marks WHERE key_hash = NEW.key_hash AND consumer = NEW.consumer AND topic = NEW.topic AND waiting;
    DELETE FROM millrace_marks WHERE key_hash = NEW.key_hash AND consumer = NEW.consumer AND topic = NEW.topic;
    SELECT RAISE(IGNORE) FROM millrace_inbox
    WHERE event_hash = unhex(hex(substr(NEW.event_id, 1, 13)) || hex(substr(NEW.event_hash, 14)));
END;
-- +goose StatementEnd
