-- +goose Up
SELECT pg_advisory_xact_lock(hashtext('millrace_migrations'));

CREATE TABLE millrace_inbox (
    -- Of consumer, topic and id: a stranger's id may be too long to index, or not be text.
    event_hash  bytea PRIMARY KEY,
    consumer    text NOT NULL,
    topic       text NOT NULL,
    event_id    text NOT NULL,
    received_at timestamptz NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0.02, autovacuum_vacuum_threshold = 10000, vacuum_truncate = off);

CREATE INDEX millrace_inbox_age ON millrace_inbox (received_at);

CREATE TABLE millrace_parked (
    seq            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    event_hash     bytea NOT NULL,
    aggregate_hash bytea NOT NULL,
    consumer       text NOT NULL,
    topic          text NOT NULL,
    event_id       text NOT NULL,
    raw_id         bytea NOT NULL,
    aggregate_key  bytea NOT NULL,
    headers        bytea NOT NULL,
    payload        bytea,
    -- The first of its aggregate's queue: the only one that may be tried.
    is_head        boolean NOT NULL,
    attempts       integer NOT NULL,
    last_error     text,
    parked_at      timestamptz NOT NULL,
    -- Null on a head means: try it now.
    tried_at       timestamptz,
    skipped_at     timestamptz
) WITH (autovacuum_vacuum_scale_factor = 0.02, vacuum_truncate = off);

CREATE UNIQUE INDEX millrace_parked_event ON millrace_parked (event_hash) WHERE skipped_at IS NULL;
CREATE INDEX millrace_parked_queue ON millrace_parked (aggregate_hash, seq) WHERE skipped_at IS NULL;
CREATE INDEX millrace_parked_heads ON millrace_parked (consumer, topic, tried_at NULLS FIRST) WHERE is_head;

-- The timeout makes the server end the session of a frozen process, which frees the lock.
-- One SQL expression, which the planner inlines into its caller. The result means nothing.
-- +goose StatementBegin
CREATE FUNCTION millrace_lock_aggregate(aggregate bytea, idle_ms bigint) RETURNS text LANGUAGE sql AS $$
    SELECT set_config('idle_in_transaction_session_timeout', idle_ms::text, true)
        || pg_advisory_xact_lock(hashtextextended(encode(aggregate, 'hex'), 'millrace_inbox'::regclass::oid::bigint))::text
$$;
-- +goose StatementEnd

-- A function, so that one round trip takes the lock and then looks with a newer snapshot.
-- +goose StatementBegin
CREATE FUNCTION millrace_enter_inbox(event bytea, aggregate bytea, of_consumer text, of_topic text, id text, idle_ms bigint)
RETURNS boolean LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    locked text := millrace_lock_aggregate(aggregate, idle_ms); -- unlike PERFORM, this starts no executor
    queued boolean;
BEGIN
    INSERT INTO millrace_inbox (event_hash, consumer, topic, event_id, received_at)
    VALUES (event, of_consumer, of_topic, id, statement_timestamp())
    ON CONFLICT DO NOTHING
    RETURNING (SELECT p.seq FROM millrace_parked p
        WHERE p.aggregate_hash = aggregate AND p.skipped_at IS NULL
        ORDER BY p.aggregate_hash LIMIT 1) IS NOT NULL INTO queued;
    RETURN queued;
END $$;
-- +goose StatementEnd
