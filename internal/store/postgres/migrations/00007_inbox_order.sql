-- +goose Up
SELECT pg_advisory_xact_lock(hashtext('millrace_migrations'));

-- While this waits for one table, a running build waits for the others. So it gives way, and is tried again.
SET LOCAL lock_timeout = '500ms';

INSERT INTO millrace_compatibility (version, oldest_build) VALUES (7, 5);

-- No transaction may span the change of the aggregates' lock.
LOCK TABLE millrace_inbox, millrace_parked IN EXCLUSIVE MODE;

-- How far a subscription has come in one key. The row is also that aggregate's lock.
CREATE TABLE millrace_marks (
    aggregate_hash bytea PRIMARY KEY,
    -- Empty on a row that was made only for its lock.
    consumer       text NOT NULL DEFAULT '',
    topic          text NOT NULL DEFAULT '',
    -- For each outbox that publishes the key: OUTBOX.LANE.POSITION.AWAITED.TIME.PASSED_OVER
    marks          text NOT NULL DEFAULT '',
    -- What marks was before the last write, which lets one statement both read and write it.
    previous       text NOT NULL DEFAULT '',
    -- True while an event waits for a missing one.
    waiting        boolean NOT NULL DEFAULT false,
    -- No earlier than its last event. It moves in large steps, so that most writes touch no index.
    busy_until     timestamptz NOT NULL
) WITH (
    -- A batch may update every row of a page. With room for that it touches no index.
    fillfactor = 45, autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off
);

CREATE INDEX millrace_marks_age ON millrace_marks (busy_until);

-- Where a subscription began. Most have no row.
CREATE TABLE millrace_starts (
    consumer      text NOT NULL,
    topic         text NOT NULL,
    -- The consumer chose to pass over what came before this, and so passes over a replay of it too.
    starts_at     timestamptz,
    -- When it was told that each aggregate must begin at position 1.
    from_start_at timestamptz,
    -- Goes into the ids of what its handler publishes and enqueues. Forgetting its events draws a new one.
    salt          text NOT NULL DEFAULT '',
    PRIMARY KEY (consumer, topic)
);

-- When it first ran, if that is known. A replay of what had left the topic by then is not late.
ALTER TABLE millrace_subscriptions ADD COLUMN began_at timestamptz;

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
        EXECUTE format('GRANT %s ON millrace_marks, millrace_starts TO %s', granted.privilege_type, granted.grantee);
    END LOOP;
END $$;
-- +goose StatementEnd

-- An event that the check of order holds is in a queue apart from its aggregate's: 'gap' while it waits
-- for missing events, and 'late' if later ones have gone before it.
ALTER TABLE millrace_parked ADD COLUMN hold text,
    -- The service that published such an event.
    ADD COLUMN producer text,
    ADD COLUMN stamp_position bigint, ADD COLUMN stamp_previous bigint, ADD COLUMN stamp_time bigint,
    -- On the head of such a queue: the position that the aggregate had reached.
    ADD COLUMN reached bigint;
CREATE INDEX millrace_parked_held ON millrace_parked (aggregate_hash, is_head, stamp_position) WHERE hold IS NOT NULL;

-- An id that looks like a UUIDv7 puts its time before its hash, so that new rows lie together however large the inbox is.
-- +goose StatementBegin
CREATE FUNCTION millrace_inbox_key(hash bytea, id text) RETURNS bytea LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN octet_length(id) = 36 AND length(id) = 36 AND substr(id, 15, 1) = '7'
        THEN convert_to(substr(id, 1, 13), 'UTF8') || substr(hash, 14) ELSE hash END
$$;
-- +goose StatementEnd

-- The timeout makes the server end the session of a frozen process, which frees the lock.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION millrace_lock_aggregate(aggregate bytea, idle_ms bigint) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    limited text := set_config('idle_in_transaction_session_timeout', idle_ms::text, true);
BEGIN
    INSERT INTO millrace_marks AS m (aggregate_hash, busy_until) VALUES (aggregate, statement_timestamp())
    ON CONFLICT (aggregate_hash) DO UPDATE SET waiting = m.waiting WHERE false;
    RETURN limited;
END $$;
-- +goose StatementEnd

-- A function, so that one round trip takes the lock and then looks with a newer snapshot. It stores the marks
-- that the caller expects, if any, and returns those that were there. queued is null for a duplicate. An event with
-- no key is its own aggregate, and its inbox row is its lock. Rows from before this version go by the hash alone.
-- Here and below, earliest comes from the process's clock, so that a slow one in the database has no row pruned early.
-- +goose StatementBegin
CREATE FUNCTION millrace_enter_event(event bytea, hash bytea, aggregate bytea, expected text, of_consumer text, of_topic text,
    id text, of_key bytea, busy timestamptz, idle_ms bigint, earliest timestamptz, OUT queued boolean, OUT found_marks text)
LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    limited text := set_config('idle_in_transaction_session_timeout', idle_ms::text, true); -- unlike PERFORM, this starts no executor
BEGIN
    IF aggregate <> hash THEN
        INSERT INTO millrace_marks AS m (aggregate_hash, consumer, topic, marks, busy_until)
        VALUES (aggregate, of_consumer, of_topic, expected, busy)
        ON CONFLICT (aggregate_hash) DO UPDATE
            SET consumer = of_consumer, topic = of_topic, previous = m.marks, marks = coalesce(nullif(expected, ''), m.marks), busy_until = busy
        RETURNING previous INTO found_marks;
    END IF;
    INSERT INTO millrace_inbox AS known (event_hash, consumer, topic, event_id, received_at, is_alias, key_hash)
    SELECT event, of_consumer, of_topic, id, greatest(statement_timestamp(), earliest), false, of_key
    WHERE event = hash OR (SELECT is_alias IS NOT TRUE FROM millrace_inbox WHERE event_hash = hash) IS NOT TRUE
    ON CONFLICT (event_hash) DO UPDATE SET is_alias = false, received_at = greatest(known.received_at, excluded.received_at), key_hash = excluded.key_hash
        WHERE known.is_alias
    RETURNING (SELECT p.seq FROM millrace_parked p
        WHERE p.aggregate_hash = aggregate AND p.skipped_at IS NULL
        ORDER BY p.aggregate_hash LIMIT 1) IS NOT NULL INTO queued;
END $$;
-- +goose StatementEnd

-- The inbox rows of a batch whose aggregates are locked. It returns the keys of the events that are new,
-- and the aggregates that have a queue, each end to end.
-- +goose StatementBegin
CREATE FUNCTION millrace_enter_events(aggregates bytea, hashes bytea, ids json, of_consumer text, of_topic text, keys bytea,
    earliest timestamptz, OUT entered bytea, OUT queues bytea)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    WITH listed AS MATERIALIZED (
        SELECT id, substr(hashes, n::int * 32 - 31, 32) AS hash, substr(keys, n::int * 8 - 7, 8) AS of_key
        FROM json_array_elements_text(ids) WITH ORDINALITY AS numbered (id, n)
    ), new_rows AS (
        INSERT INTO millrace_inbox AS known (event_hash, consumer, topic, event_id, received_at, is_alias, key_hash)
        SELECT millrace_inbox_key(hash, id), of_consumer, of_topic, id, greatest(statement_timestamp(), earliest), false, of_key FROM listed
        WHERE (SELECT is_alias IS NOT TRUE FROM millrace_inbox WHERE event_hash = hash) IS NOT TRUE
        ON CONFLICT (event_hash) DO UPDATE SET is_alias = false, received_at = greatest(known.received_at, excluded.received_at), key_hash = excluded.key_hash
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

-- Takes the place of millrace_unpark, which stays for builds of schema 5.
-- +goose StatementBegin
CREATE FUNCTION millrace_unpark_events(applied jsonb, idle_ms bigint, earliest timestamptz) RETURNS SETOF bigint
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
    UPDATE millrace_inbox SET received_at = greatest(received_at, statement_timestamp(), earliest) WHERE event_hash = ANY (events);
    RETURN QUERY SELECT unnest(seqs);
END $$;
-- +goose StatementEnd

-- The rest is for builds of schema 5 that still run. They take the same lock and write the same keys. They
-- know no positions, so they blank the marks, which would show a false gap, and they stop where an event waits.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION millrace_admit_batch(aggregates bytea, events bytea, ids json, of_consumer text, of_topic text, idle_ms bigint,
    keys bytea, OUT entered bytea, OUT queues bytea)
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    limited text := set_config('idle_in_transaction_session_timeout', idle_ms::text, true);
    held boolean;
    new_keys bytea;
BEGIN
    WITH locked AS (
        INSERT INTO millrace_marks (aggregate_hash, busy_until)
        SELECT substr(aggregates, at, 32), statement_timestamp() FROM generate_series(1, length(aggregates), 32) AS at
        ON CONFLICT (aggregate_hash) DO UPDATE SET marks = ''
        RETURNING waiting
    )
    SELECT bool_or(waiting) INTO held FROM locked;
    IF held THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'an event of this key waits for missing ones, which only a newer build of Millrace can put in order';
    END IF;
    SELECT e.entered, e.queues INTO new_keys, queues FROM millrace_enter_events(aggregates, events, ids, of_consumer, of_topic, keys, NULL) e;
    SELECT string_agg(hash, ''::bytea) INTO entered
    FROM (SELECT id, substr(events, n::int * 32 - 31, 32) AS hash FROM json_array_elements_text(ids) WITH ORDINALITY AS numbered (id, n)) AS listed
    WHERE position(millrace_inbox_key(hash, id) IN new_keys) > 0;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION millrace_admit_delivery(event bytea, aggregate bytea, of_consumer text, of_topic text, id text, idle_ms bigint, of_key bytea)
RETURNS boolean LANGUAGE sql AS $$
    SELECT CASE WHEN entered IS NOT NULL THEN queues IS NOT NULL END
    FROM millrace_admit_batch(aggregate, event, json_build_array(id), of_consumer, of_topic, idle_ms, of_key)
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION millrace_key_parked() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.event_hash := millrace_inbox_key(NEW.event_hash, NEW.event_id);
    RETURN NEW;
END $$;
-- +goose StatementEnd

CREATE TRIGGER millrace_key_parked BEFORE INSERT ON millrace_parked FOR EACH ROW EXECUTE FUNCTION millrace_key_parked();

-- They must not resolve names by a search_path that a handler has left behind.
-- +goose StatementBegin
DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY '{lock_aggregate,enter_event,enter_events,unpark_events,admit_batch,admit_delivery,key_parked}'::text[] LOOP
        EXECUTE format('ALTER FUNCTION %I SET search_path = %I, pg_temp', 'millrace_' || name, current_schema());
    END LOOP;
END $$;
-- +goose StatementEnd
