-- +goose Up
INSERT INTO millrace_compatibility (version, oldest_build) VALUES (8, 5);

-- PostgreSQL's migration explains the tables and columns.
CREATE TABLE millrace_skips (
    lane     INTEGER NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (lane, position)
) WITHOUT ROWID;

INSERT OR IGNORE INTO millrace_skips SELECT lane, position FROM millrace_outbox WHERE skipped_at IS NOT NULL AND sent_at IS NULL AND position > 0;

CREATE TABLE millrace_topics (
    topic     TEXT PRIMARY KEY NOT NULL,
    placement TEXT NOT NULL
);

ALTER TABLE millrace_outbox ADD COLUMN numbered_at TEXT;
ALTER TABLE millrace_aggregates ADD COLUMN numbered_at TEXT;
ALTER TABLE millrace_identity ADD COLUMN numbered_since TEXT;
UPDATE millrace_identity SET numbered_since = strftime('%Y-%m-%dT%H:%M:%fZ', 'now');

DROP TRIGGER millrace_number_event;

-- SQLite has one writer at a time, so insert order is commit order. A producer in another language
-- runs this with its own SQLite, which may be too old for unixepoch.
-- +goose StatementBegin
CREATE TRIGGER millrace_number_event AFTER INSERT ON millrace_outbox BEGIN
    INSERT INTO millrace_aggregates (topic, aggregate_key, lane, position, numbered_at)
    SELECT NEW.topic, CAST(NEW.aggregate_key AS TEXT), NEW.seq, 1, strftime('%Y-%m-%dT%H:%M:%fZ', 'now')
    WHERE length(CAST(NEW.aggregate_key AS BLOB)) > 0
    ON CONFLICT (topic, aggregate_key) DO UPDATE SET position = position + 1, numbered_at = max(coalesce(numbered_at, ''), excluded.numbered_at);

    UPDATE millrace_outbox SET
        (lane, position, numbered_at) = (
            SELECT coalesce(max(a.lane), NEW.seq), coalesce(max(a.position), 0), coalesce(max(a.numbered_at), strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
            FROM millrace_aggregates a WHERE a.topic = NEW.topic AND a.aggregate_key = CAST(NEW.aggregate_key AS TEXT)),
        id = coalesce(nullif(CAST(id AS TEXT), ''), (
            SELECT lower(printf('%08x-%04x-7', ms >> 16, ms & 65535) || substr(hex(randomblob(2)), 2) || '-' ||
                substr('89ab', 1 + (random() & 3), 1) || substr(hex(randomblob(2)), 2) || '-' || hex(randomblob(6)))
            FROM (SELECT CAST(round((julianday('now') - julianday('1970-01-01')) * 86400000) AS INTEGER) AS ms))),
        aggregate_key = coalesce(CAST(aggregate_key AS TEXT), ''),
        headers = coalesce(CAST(headers AS TEXT), '{}'),
        payload = CAST(payload AS BLOB),
        created_at = strftime('%Y-%m-%dT%H:%M:%fZ', coalesce(created_at, 'now')),
        size = coalesce(length(CAST(payload AS BLOB)), 0) + coalesce(length(CAST(headers AS BLOB)), 0)
            + coalesce(length(CAST(aggregate_key AS BLOB)), 0)
    WHERE seq = NEW.seq;
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER millrace_note_skip AFTER UPDATE OF skipped_at ON millrace_outbox
WHEN NEW.skipped_at IS NOT NULL AND NEW.sent_at IS NULL AND NEW.position > 0
BEGIN
    INSERT INTO millrace_skips VALUES (NEW.lane, NEW.position) ON CONFLICT DO NOTHING;
END;
-- +goose StatementEnd
