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

-- A handler's try that has begun and not ended. One that is found after a restart may have killed its process.
CREATE TABLE millrace_tries (
    event_hash bytea PRIMARY KEY,
    tries      integer NOT NULL,
    noted_at   timestamptz NOT NULL
) WITH (vacuum_truncate = off);

-- What operators see of a consumer, and what they ask of it. A row stays until they remove it.
CREATE TABLE millrace_subscriptions (
    consumer         text NOT NULL,
    topic            text NOT NULL,
    -- Empty if the subscriber is the user's own.
    group_id         text NOT NULL,
    paused_at        timestamptz,
    -- The flags of a reset that has begun and not ended, or empty.
    unfinished_reset text NOT NULL DEFAULT '',
    lag              bigint NOT NULL DEFAULT 0,
    -- When the oldest unhandled record was written.
    oldest_at        timestamptz,
    -- True if the topic has never held a record.
    never_written    boolean NOT NULL DEFAULT false,
    measured_at      timestamptz,
    last_error       text NOT NULL DEFAULT '',
    last_error_at    timestamptz,
    seen_at          timestamptz NOT NULL,
    PRIMARY KEY (consumer, topic)
) WITH (fillfactor = 50, vacuum_truncate = off);

-- The heartbeat of each process that has a subscription.
CREATE TABLE millrace_replicas (
    consumer text NOT NULL,
    topic    text NOT NULL,
    replica  text NOT NULL,
    -- consuming, waiting or paused.
    state    text NOT NULL,
    seen_at  timestamptz NOT NULL,
    PRIMARY KEY (consumer, topic, replica)
) WITH (fillfactor = 50, vacuum_truncate = off);

-- An event that is not yet due. It moves to the outbox when it is, and only then takes a position.
CREATE TABLE millrace_delayed (
    seq           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id            text NOT NULL,
    topic         text NOT NULL,
    aggregate_key text NOT NULL,
    type          text NOT NULL,
    headers       jsonb NOT NULL,
    payload       bytea,
    created_at    timestamptz NOT NULL,
    due_at        timestamptz NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0.02, vacuum_truncate = off);

CREATE INDEX millrace_delayed_due ON millrace_delayed (due_at, seq);
CREATE INDEX millrace_delayed_id ON millrace_delayed (id, topic);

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
        EXECUTE format('GRANT %s ON millrace_positions, millrace_warnings, millrace_services, millrace_identity, millrace_tries, '
            'millrace_subscriptions, millrace_replicas, millrace_delayed TO %s',
            granted.privilege_type, granted.grantee);
    END LOOP;
END $$;
-- +goose StatementEnd

-- True on a row that is there only for builds of schema 4, which know some strangers' records by a
-- coarser hash. It proves nothing to a later build. Null on the rows that those builds write.
ALTER TABLE millrace_inbox ADD COLUMN is_alias boolean;

-- The first 8 bytes of the SHA-256 of the event's key, by which a search finds it. No index has it: a scan
-- of these narrow rows is quick enough, and costs consumers nothing. Null on aliases and on those builds' rows.
ALTER TABLE millrace_inbox ADD COLUMN key_hash bytea;

-- What kind of failure last_error tells of, if that changes what a forwarder does next.
ALTER TABLE millrace_outbox ADD COLUMN error_class text;

-- Where a parked event's record is in Kafka. Null if it came by another transport, or was parked by a build of schema 4.
ALTER TABLE millrace_parked ADD COLUMN record_partition integer;
ALTER TABLE millrace_parked ADD COLUMN record_offset bigint;
ALTER TABLE millrace_parked ADD COLUMN record_time timestamptz;

ALTER TABLE millrace_runs ADD COLUMN outages integer NOT NULL DEFAULT 0;

-- Since when the run has put itself off with RetryAfter. An attempt that fails clears it.
ALTER TABLE millrace_runs ADD COLUMN deferred_at timestamptz;
CREATE INDEX millrace_runs_deferred ON millrace_runs (deferred_at) WHERE deferred_at IS NOT NULL AND finished_at IS NULL;

-- Set on a run that has a failure hook, until that commits: the earliest time for its next try.
ALTER TABLE millrace_runs ADD COLUMN hook_due_at timestamptz;
ALTER TABLE millrace_runs ADD COLUMN hook_tries integer NOT NULL DEFAULT 0;
ALTER TABLE millrace_runs ADD COLUMN hook_error text;
ALTER TABLE millrace_runs ADD COLUMN hook_done_at timestamptz;
CREATE INDEX millrace_runs_hooks ON millrace_runs (kind, hook_due_at) WHERE outcome = 'failed' AND hook_due_at IS NOT NULL AND cancelled_at IS NULL;

CREATE INDEX millrace_parked_untried ON millrace_parked (consumer, topic, seq) WHERE is_head AND tried_at IS NULL;

-- millrace_enter_inbox, which those builds still call, for an inbox that has aliases.
-- +goose StatementBegin
CREATE FUNCTION millrace_admit_delivery(event bytea, aggregate bytea, of_consumer text, of_topic text, id text, idle_ms bigint, of_key bytea)
RETURNS boolean LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    locked text := millrace_lock_aggregate(aggregate, idle_ms); -- unlike PERFORM, this starts no executor
    queued boolean;
BEGIN
    INSERT INTO millrace_inbox AS known (event_hash, consumer, topic, event_id, received_at, is_alias, key_hash)
    VALUES (event, of_consumer, of_topic, id, statement_timestamp(), false, of_key)
    ON CONFLICT (event_hash) DO UPDATE SET is_alias = false, received_at = excluded.received_at, key_hash = excluded.key_hash
        WHERE known.is_alias
    RETURNING (SELECT p.seq FROM millrace_parked p
        WHERE p.aggregate_hash = aggregate AND p.skipped_at IS NULL
        ORDER BY p.aggregate_hash LIMIT 1) IS NOT NULL INTO queued;
    RETURN queued;
END $$;
-- +goose StatementEnd

-- The same for a batch. The locks are millrace_lock_aggregate's, taken in the order given.
-- +goose StatementBegin
CREATE FUNCTION millrace_admit_batch(aggregates bytea, events bytea, ids json, of_consumer text, of_topic text, idle_ms bigint,
    keys bytea, OUT entered bytea, OUT queues bytea)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    limited text := set_config('idle_in_transaction_session_timeout', idle_ms::text, true);
BEGIN
    PERFORM pg_advisory_xact_lock(hashtextextended(encode(substr(aggregates, at, 32), 'hex'), 'millrace_inbox'::regclass::oid::bigint))
    FROM generate_series(1, length(aggregates), 32) AS at;
    WITH new_rows AS (
        INSERT INTO millrace_inbox AS known (event_hash, consumer, topic, event_id, received_at, is_alias, key_hash)
        SELECT substr(events, n::int * 32 - 31, 32), of_consumer, of_topic, id, statement_timestamp(), false, substr(keys, n::int * 8 - 7, 8)
        FROM json_array_elements_text(ids) WITH ORDINALITY AS listed (id, n)
        ON CONFLICT (event_hash) DO UPDATE SET is_alias = false, received_at = excluded.received_at, key_hash = excluded.key_hash
        WHERE known.is_alias
        RETURNING event_hash
    )
    SELECT string_agg(event_hash, ''::bytea) INTO entered FROM new_rows;
    SELECT string_agg(hash, ''::bytea) INTO queues
    FROM (SELECT substr(aggregates, at, 32) AS hash FROM generate_series(1, length(aggregates), 32) AS at) AS listed
    WHERE (SELECT p.seq FROM millrace_parked p WHERE p.aggregate_hash BETWEEN hash AND hash AND p.skipped_at IS NULL
        ORDER BY p.aggregate_hash, p.seq LIMIT 1) IS NOT NULL;
END $$;
-- +goose StatementEnd

-- Removes applied events from their queues. A function, so that one round trip takes the aggregates' locks
-- and then looks with a newer snapshot. It would otherwise miss an event that is just joining a queue.
-- +goose StatementBegin
CREATE FUNCTION millrace_unpark(applied jsonb, idle_ms bigint) RETURNS SETOF bigint
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    seqs bigint[] := ARRAY(SELECT jsonb_array_elements_text(applied)::bigint);
    events bytea[];
    aggregates bytea[];
    queue record;
    locked text;
BEGIN
    WITH gone AS (DELETE FROM millrace_parked WHERE seq = ANY (seqs) RETURNING seq, event_hash, aggregate_hash)
    SELECT array_agg(seq), array_agg(event_hash), array_agg(aggregate_hash) INTO seqs, events, aggregates FROM gone;
    FOR queue IN SELECT aggregate, max(seq) AS last FROM unnest(aggregates, seqs) AS gone (aggregate, seq) GROUP BY 1 ORDER BY 1 LOOP
        locked := millrace_lock_aggregate(queue.aggregate, idle_ms);
        -- Starting after the last one passes over the dead index entries of a long queue.
        UPDATE millrace_parked SET is_head = true WHERE seq = (SELECT q.seq FROM millrace_parked q
            WHERE (q.aggregate_hash, q.seq) > (queue.aggregate, queue.last) AND q.aggregate_hash <= queue.aggregate
                AND q.skipped_at IS NULL ORDER BY q.aggregate_hash, q.seq LIMIT 1);
    END LOOP;
    UPDATE millrace_inbox SET received_at = statement_timestamp() WHERE event_hash = ANY (events);
    RETURN QUERY SELECT unnest(seqs);
END $$;
-- +goose StatementEnd

-- They must not resolve names by a search_path that a handler has left behind.
-- +goose StatementBegin
DO $$ BEGIN
    EXECUTE format('ALTER FUNCTION millrace_admit_delivery SET search_path = %I, pg_temp', current_schema());
    EXECUTE format('ALTER FUNCTION millrace_admit_batch SET search_path = %I, pg_temp', current_schema());
    EXECUTE format('ALTER FUNCTION millrace_unpark SET search_path = %I, pg_temp', current_schema());
END $$;
-- +goose StatementEnd
