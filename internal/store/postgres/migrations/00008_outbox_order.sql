-- +goose Up
SELECT pg_advisory_xact_lock(hashtext('millrace_migrations'));

-- While this waits for one table, a running build waits for the others. So it gives way, and is tried again.
SET LOCAL lock_timeout = '500ms';

INSERT INTO millrace_compatibility (version, oldest_build) VALUES (8, 5);

-- The positions that an operator skipped, which consumers must not wait for. They outlast the events' rows.
CREATE TABLE millrace_skips (
    lane     bigint NOT NULL,
    position bigint NOT NULL,
    PRIMARY KEY (lane, position)
);

-- Over how many partitions a topic's aggregates are spread, as JSON. Those from before partitions were added stay where they are.
CREATE TABLE millrace_topics (
    topic     text PRIMARY KEY,
    placement text NOT NULL
);

-- +goose StatementBegin
DO $$
DECLARE
    granted record;
BEGIN
    FOR granted IN
        SELECT a.privilege_type, CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END AS grantee
        FROM pg_class c, aclexplode(coalesce(c.relacl, acldefault('r', c.relowner))) a
        WHERE c.oid = 'millrace_inbox'::regclass AND pg_get_userbyid(a.grantee) <> current_user
    LOOP
        EXECUTE format('GRANT %s ON millrace_skips, millrace_topics TO %s', granted.privilege_type, granted.grantee);
    END LOOP;
END $$;
-- +goose StatementEnd

-- This reads the whole outbox, so it comes before the lock that stops producers.
INSERT INTO millrace_skips SELECT lane, position FROM millrace_outbox WHERE skipped_at IS NOT NULL AND sent_at IS NULL AND position > 0
ON CONFLICT DO NOTHING;

-- When the event got its position. Unlike created_at, no producer can set it, and it never falls within an aggregate.
ALTER TABLE millrace_outbox ADD COLUMN numbered_at timestamptz;
ALTER TABLE millrace_aggregates ADD COLUMN numbered_at timestamptz;

-- The latest time for a row that has no numbered_at, whatever its created_at says.
ALTER TABLE millrace_identity ADD COLUMN numbered_since timestamptz;
UPDATE millrace_identity SET numbered_since = clock_timestamp();

-- What was skipped during that read.
INSERT INTO millrace_skips SELECT lane, position FROM millrace_outbox
WHERE coalesce(sent_at, skipped_at) BETWEEN now() - interval '1 minute' AND statement_timestamp() AND sent_at IS NULL AND position > 0
ON CONFLICT DO NOTHING;

DROP FUNCTION millrace_last_position;

-- +goose StatementBegin
CREATE FUNCTION millrace_last_position(of_topic text, of_key text, OUT lane bigint, OUT last bigint, OUT numbered_at timestamptz)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off AS $$
BEGIN
    SELECT a.lane, greatest(a.position, (
        SELECT o.position FROM millrace_outbox o
        WHERE o.lane = a.lane AND o.sent_at IS NULL AND o.skipped_at IS NULL
        ORDER BY o.position DESC LIMIT 1)), a.numbered_at
    INTO lane, last, numbered_at
    FROM millrace_aggregates a WHERE a.topic = of_topic AND a.aggregate_key = of_key;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION millrace_admit_event() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    problem text;
BEGIN
    -- Each transaction compiles the expressions that it reaches, so the long one stands behind an IF.
    IF (NEW.id <> '') IS NOT TRUE THEN
        -- A UUIDv7 is a random UUID with the time in milliseconds and its version in front.
        NEW.id := overlay(lpad(to_hex(floor(date_part('epoch', clock_timestamp()) * 1000)::bigint), 12, '0') PLACING '-' FROM 9 FOR 0)
            || '-7' || substr(gen_random_uuid()::text, 16);
    END IF;
    NEW.aggregate_key := coalesce(NEW.aggregate_key, '');
    NEW.headers := coalesce(NEW.headers, '{}');
    NEW.created_at := coalesce(NEW.created_at, clock_timestamp());
    problem := CASE
        WHEN coalesce(octet_length(NEW.type), 0) NOT BETWEEN 1 AND 255
            THEN 'type must have 1 to 255 bytes'
        WHEN coalesce(octet_length(NEW.topic), 0) NOT BETWEEN 1 AND 249
            OR NEW.topic IN ('.', '..') OR NEW.topic COLLATE "C" ~ '[^A-Za-z0-9._-]'
            THEN 'topic must be 1 to 249 letters, digits, dots, underscores or hyphens'
        WHEN octet_length(NEW.id) > 255 THEN 'id must have at most 255 bytes'
        WHEN octet_length(NEW.aggregate_key) > 1024 THEN 'aggregate_key must have at most 1024 bytes'
        WHEN jsonb_typeof(NEW.headers) <> 'object' OR NEW.headers @? 'strict $.* ? (@.type() != "string")'
            THEN 'headers must be a JSON object of strings'
        WHEN NOT isfinite(NEW.created_at) THEN 'created_at must be finite'
    END;
    IF problem IS NOT NULL THEN
        RAISE check_violation USING MESSAGE = 'millrace_outbox: ' || problem;
    END IF;
    NEW.size := coalesce(octet_length(NEW.payload), 0) + octet_length(NEW.headers::text) + octet_length(NEW.aggregate_key);
    NEW.seq := nextval('millrace_outbox_seq');

    IF NEW.aggregate_key = '' THEN
        NEW.lane := NEW.seq;
        NEW.position := 0;
        NEW.numbered_at := clock_timestamp();
        RETURN NEW;
    END IF;

    -- The counter's lock lasts until commit, so position order is commit order. The update reads the
    -- clock once it has that lock. Updating one row n times in a transaction costs n squared, so at
    -- every 64th position the counter and its time stop, and millrace_catch_up brings it up to date at commit.
    INSERT INTO millrace_aggregates AS a (topic, aggregate_key, lane, position, numbered_at)
    VALUES (NEW.topic, NEW.aggregate_key, NEW.seq, 1, clock_timestamp())
    ON CONFLICT (topic, aggregate_key) DO UPDATE
        SET position = a.position + 1, lagging = (a.position + 1) % 64 = 0, numbered_at = greatest(a.numbered_at, clock_timestamp())
        WHERE NOT a.lagging
    RETURNING a.lane, a.position, a.numbered_at INTO NEW.lane, NEW.position, NEW.numbered_at;
    IF NOT FOUND THEN
        SELECT lane, last + 1, numbered_at INTO NEW.lane, NEW.position, NEW.numbered_at
        FROM millrace_last_position(NEW.topic, NEW.aggregate_key);
    END IF;
    RETURN NEW;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION millrace_note_skip() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
    INSERT INTO millrace_skips VALUES (NEW.lane, NEW.position) ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- As a trigger, it sees the skips of older tools too. Calling off a replay is no skip: that event was sent.
CREATE TRIGGER millrace_note_skip AFTER UPDATE OF skipped_at ON millrace_outbox
    FOR EACH ROW WHEN (NEW.skipped_at IS NOT NULL AND NEW.sent_at IS NULL AND NEW.position > 0) EXECUTE FUNCTION millrace_note_skip();

-- Both run with their owner's rights, as the first migration explains.
REVOKE ALL ON FUNCTION millrace_note_skip() FROM PUBLIC;
-- +goose StatementBegin
DO $$ BEGIN
    EXECUTE format('ALTER FUNCTION millrace_admit_event() SET search_path = %I, pg_temp', current_schema());
    EXECUTE format('ALTER FUNCTION millrace_note_skip() SET search_path = %I, pg_temp', current_schema());
END $$;
-- +goose StatementEnd
