-- +goose Up
SELECT pg_advisory_xact_lock(hashtext('millrace_migrations'));

-- While this waits for one table, a running build waits for the others. So it gives way, and is tried again.
SET LOCAL lock_timeout = '500ms';

INSERT INTO millrace_compatibility (version, oldest_build) VALUES (5, 4);

-- How far each consumer has come, kept beside its effects: Kafka's own offsets can be lost or go stale.
CREATE TABLE millrace_positions (
    consumer     text NOT NULL,
    topic        text NOT NULL,
    partition_id integer NOT NULL,
    -- Empty if the broker gives topics no id.
    topic_id     text NOT NULL,
    -- Every record before it is handled, or was counted as dropped.
    next_offset  bigint NOT NULL,
    log_end      bigint NOT NULL,
    -- Rises with each new owner of the partition, which fences the last one.
    epoch        bigint NOT NULL,
    saved_at     timestamptz NOT NULL,
    -- After all that was handled from a replaced log, and before anything from the new one.
    replaced_at  timestamptz,
    PRIMARY KEY (consumer, topic, partition_id)
) WITH (fillfactor = 50, vacuum_truncate = off);

-- A column of the key that does not apply to a kind is empty.
CREATE TABLE millrace_warnings (
    kind          text NOT NULL,
    consumer      text NOT NULL,
    topic         text NOT NULL,
    other_service text NOT NULL,
    loop_name     text NOT NULL,
    records       bigint NOT NULL,
    cause         text NOT NULL,
    seen_at       timestamptz NOT NULL,
    -- Null on one that stays until an operator acknowledges it.
    expires_at    timestamptz,
    PRIMARY KEY (kind, consumer, topic, other_service, loop_name)
);

CREATE TABLE millrace_services (
    name    text PRIMARY KEY,
    seen_at timestamptz NOT NULL
);

-- One row, which tells this schema from every other.
CREATE TABLE millrace_identity (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    id       text NOT NULL
);

INSERT INTO millrace_identity (id) VALUES (replace(gen_random_uuid()::text, '-', ''));

-- A service whose role does not own the tables must be able to use the new ones. The inbox's
-- owner is among the grantees, for when another role migrates.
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
        EXECUTE format('GRANT %s ON millrace_positions, millrace_warnings, millrace_services, millrace_identity TO %s',
            granted.privilege_type, granted.grantee);
    END LOOP;
END $$;
-- +goose StatementEnd

-- True on a row that is there only for builds of schema 4, which know some strangers' records by a
-- coarser hash. It proves nothing to a later build. Null on the rows that those builds write.
ALTER TABLE millrace_inbox ADD COLUMN is_alias boolean;

ALTER TABLE millrace_runs ADD COLUMN outages integer NOT NULL DEFAULT 0;

-- millrace_enter_inbox, which those builds still call, for an inbox that has aliases.
-- +goose StatementBegin
CREATE FUNCTION millrace_admit_delivery(event bytea, aggregate bytea, of_consumer text, of_topic text, id text, idle_ms bigint)
RETURNS boolean LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    locked text := millrace_lock_aggregate(aggregate, idle_ms); -- unlike PERFORM, this starts no executor
    queued boolean;
BEGIN
    INSERT INTO millrace_inbox AS known (event_hash, consumer, topic, event_id, received_at, is_alias)
    VALUES (event, of_consumer, of_topic, id, statement_timestamp(), false)
    ON CONFLICT (event_hash) DO UPDATE SET is_alias = false, received_at = excluded.received_at WHERE known.is_alias
    RETURNING (SELECT p.seq FROM millrace_parked p
        WHERE p.aggregate_hash = aggregate AND p.skipped_at IS NULL
        ORDER BY p.aggregate_hash LIMIT 1) IS NOT NULL INTO queued;
    RETURN queued;
END $$;
-- +goose StatementEnd

-- It must not resolve names by a search_path that a handler has left behind.
-- +goose StatementBegin
DO $$ BEGIN
    EXECUTE format('ALTER FUNCTION millrace_admit_delivery SET search_path = %I, pg_temp', current_schema());
END $$;
-- +goose StatementEnd
