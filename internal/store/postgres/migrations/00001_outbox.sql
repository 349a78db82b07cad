-- +goose Up
-- Replicas that start together take turns here, and a version can be recorded only once.
SELECT pg_advisory_xact_lock(hashtext('millrace_migrations'));
CREATE UNIQUE INDEX millrace_migrations_version ON millrace_migrations (version_id);

-- A later migration that older builds can live with says so here, which allows a rolling deploy.
CREATE TABLE millrace_compatibility (version bigint PRIMARY KEY, oldest_build bigint NOT NULL);

CREATE TABLE millrace_outbox (
    seq             bigint PRIMARY KEY,
    -- The aggregate as a number: the seq of its first event. A keyless event is a lane of its own.
    lane            bigint NOT NULL,
    position        bigint NOT NULL,
    created_at      timestamptz NOT NULL,
    size            integer NOT NULL,
    attempts        integer NOT NULL DEFAULT 0,
    id              text NOT NULL,
    topic           text NOT NULL,
    aggregate_key   text NOT NULL,
    type            text NOT NULL,
    headers         jsonb NOT NULL,
    payload         bytea,
    sent_at         timestamptz,
    skipped_at      timestamptz,
    replayed_at     timestamptz,
    -- What sent_at was before the replay.
    was_sent_at     timestamptz,
    next_attempt_at timestamptz,
    locked_until    timestamptz,
    locked_by       bigint,
    last_error      text
) WITH (
    -- Room on the page lets a lease be written without touching an index.
    fillfactor = 85,
    -- Vacuum by churn, however many sent rows are retained.
    autovacuum_vacuum_scale_factor = 0.01,
    autovacuum_vacuum_threshold = 10000,
    autovacuum_vacuum_cost_delay = 1,
    -- Skipping index cleanup would leave sent rows in the way of every claim.
    vacuum_index_cleanup = on,
    -- Truncation takes a lock that would stall producers.
    vacuum_truncate = off
);

CREATE SEQUENCE millrace_outbox_seq OWNED BY millrace_outbox.seq;

CREATE INDEX millrace_outbox_pending ON millrace_outbox (lane, position)
    WHERE sent_at IS NULL AND skipped_at IS NULL;

-- Serves retention and the age of the backlog. It is spelt unlike the index above, so that
-- stale statistics cannot lead a claim to it.
CREATE INDEX millrace_outbox_age ON millrace_outbox
    (coalesce(sent_at, skipped_at), coalesce(replayed_at, created_at));

CREATE INDEX millrace_outbox_blocked ON millrace_outbox (seq)
    WHERE attempts > 0 AND sent_at IS NULL AND skipped_at IS NULL;

-- Its test for pending rows is spelt so that a lookup here cannot use another index.
CREATE INDEX millrace_outbox_replayed ON millrace_outbox (lane)
    WHERE replayed_at IS NOT NULL AND num_nonnulls(sent_at, skipped_at) = 0;

CREATE TABLE millrace_aggregates (
    topic         text COLLATE "C" NOT NULL,
    aggregate_key text COLLATE "C" NOT NULL,
    lane          bigint NOT NULL,
    position      bigint NOT NULL,
    -- True only inside a transaction, while position lags behind the outbox.
    lagging       boolean NOT NULL DEFAULT false,
    PRIMARY KEY (topic, aggregate_key)
) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.05);

-- +goose StatementBegin
CREATE FUNCTION millrace_last_position(of_topic text, of_key text, OUT lane bigint, OUT last bigint)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off AS $$
BEGIN
    SELECT a.lane, greatest(a.position, (
        SELECT o.position FROM millrace_outbox o
        WHERE o.lane = a.lane AND o.sent_at IS NULL AND o.skipped_at IS NULL
        ORDER BY o.position DESC LIMIT 1))
    INTO lane, last
    FROM millrace_aggregates a WHERE a.topic = of_topic AND a.aggregate_key = of_key;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION millrace_admit_event() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    problem text;
BEGIN
    NEW.id := coalesce(nullif(NEW.id, ''), gen_random_uuid()::text);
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
        RETURN NEW;
    END IF;

    -- The counter's lock lasts until commit, so position order is commit order. Updating one
    -- row n times in a transaction costs n squared, so at every 64th position the counter
    -- stops, and millrace_catch_up brings it up to date at commit.
    INSERT INTO millrace_aggregates AS a (topic, aggregate_key, lane, position)
    VALUES (NEW.topic, NEW.aggregate_key, NEW.seq, 1)
    ON CONFLICT (topic, aggregate_key) DO UPDATE
        SET position = a.position + 1, lagging = (a.position + 1) % 64 = 0 WHERE NOT a.lagging
    RETURNING a.lane, a.position INTO NEW.lane, NEW.position;
    IF NOT FOUND THEN
        SELECT lane, last + 1 INTO NEW.lane, NEW.position FROM millrace_last_position(NEW.topic, NEW.aggregate_key);
    END IF;
    RETURN NEW;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION millrace_catch_up() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET enable_seqscan = off AS $$
BEGIN
    UPDATE millrace_aggregates
    SET position = (SELECT last FROM millrace_last_position(NEW.topic, NEW.aggregate_key)), lagging = false
    WHERE topic = NEW.topic AND aggregate_key = NEW.aggregate_key;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER millrace_admit_event BEFORE INSERT ON millrace_outbox
    FOR EACH ROW EXECUTE FUNCTION millrace_admit_event();

CREATE CONSTRAINT TRIGGER millrace_catch_up AFTER UPDATE ON millrace_aggregates
    DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.lagging) EXECUTE FUNCTION millrace_catch_up();

-- The triggers run with their owner's rights, so nobody may attach them to another table,
-- and they must not resolve names by the producer's search_path.
REVOKE ALL ON FUNCTION millrace_admit_event(), millrace_catch_up() FROM PUBLIC;
-- +goose StatementBegin
DO $$ BEGIN
    EXECUTE format('ALTER FUNCTION millrace_admit_event() SET search_path = %I, pg_temp', current_schema());
    EXECUTE format('ALTER FUNCTION millrace_catch_up() SET search_path = %I, pg_temp', current_schema());
END $$;
-- +goose StatementEnd
