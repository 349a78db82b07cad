--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: millrace_admit_batch(bytea, bytea, json, text, text, bigint, bytea); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.millrace_admit_batch(aggregates bytea, events bytea, ids json, of_consumer text, of_topic text, idle_ms bigint, keys bytea, OUT entered bytea, OUT queues bytea) RETURNS record
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'public', 'pg_temp'
    AS $$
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


--
-- Name: millrace_admit_delivery(bytea, bytea, text, text, text, bigint, bytea); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.millrace_admit_delivery(event bytea, aggregate bytea, of_consumer text, of_topic text, id text, idle_ms bigint, of_key bytea) RETURNS boolean
    LANGUAGE sql
    SET search_path TO 'public', 'pg_temp'
    AS $$
    SELECT CASE WHEN entered IS NOT NULL THEN queues IS NOT NULL END
    FROM millrace_admit_batch(aggregate, event, json_build_array(id), of_consumer, of_topic, idle_ms, of_key)
$$;


--
-- Name: millrace_admit_event(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.millrace_admit_event() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $_$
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
END $_$;


--
-- Name: millrace_catch_up(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.millrace_catch_up() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET enable_seqscan TO 'off'
    SET search_path TO 'public', 'pg_temp'
    AS $$
BEGIN
    UPDATE millrace_aggregates
    SET position = (SELECT last FROM millrace_last_position(NEW.topic, NEW.aggregate_key)), lagging = false
    WHERE topic = NEW.topic AND aggregate_key = NEW.aggregate_key;
    RETURN NULL;
END $$;


--
-- Name: millrace_enter_event(bytea, bytea, bytea, text, text, text, text, bytea, timestamp with time zone, bigint, timestamp with time zone); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.millrace_enter_event(event bytea, hash bytea, aggregate bytea, expected text, of_consumer text, of_topic text, id text, of_key bytea, busy timestamp with time zone, idle_ms bigint, earliest timestamp with time zone, OUT queued boolean, OUT found_marks text) RETURNS record
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET search_path TO 'public', 'pg_temp'
    AS $$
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


--
-- Name: millrace_enter_events(bytea, bytea, json, text, text, bytea, timestamp with time zone); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.millrace_enter_events(aggregates bytea, hashes bytea, ids json, of_consumer text, of_topic text, keys bytea, earliest timestamp with time zone, OUT entered bytea, OUT queues bytea) RETURNS record
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'public', 'pg_temp'
    AS $$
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


--
-- Name: millrace_inbox_key(bytea, text); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.millrace_inbox_key(hash bytea, id text) RETURNS bytea
    LANGUAGE sql STABLE
    AS $$
    SELECT CASE WHEN octet_length(id) = 36 AND length(id) = 36 AND substr(id, 15, 1) = '7'
        THEN convert_to(substr(id, 1, 13), 'UTF8') || substr(hash, 14) ELSE hash END
$$;


--
-- Name: millrace_key_parked(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.millrace_key_parked() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'public', 'pg_temp'
    AS $$
BEGIN
    NEW.event_hash := millrace_inbox_key(NEW.event_hash, NEW.event_id);
    RETURN NEW;
END $$;


--
-- Name: millrace_last_position(text, text); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.millrace_last_position(of_topic text, of_key text, OUT lane bigint, OUT last bigint, OUT numbered_at timestamp with time zone) RETURNS record
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    AS $$
BEGIN
    SELECT a.lane, greatest(a.position, (
        SELECT o.position FROM millrace_outbox o
        WHERE o.lane = a.lane AND o.sent_at IS NULL AND o.skipped_at IS NULL
        ORDER BY o.position DESC LIMIT 1)), a.numbered_at
    INTO lane, last, numbered_at
    FROM millrace_aggregates a WHERE a.topic = of_topic AND a.aggregate_key = of_key;
END $$;


--
-- Name: millrace_lock_aggregate(bytea, bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.millrace_lock_aggregate(aggregate bytea, idle_ms bigint) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'public', 'pg_temp'
    AS $$
DECLARE
    limited text := set_config('idle_in_transaction_session_timeout', idle_ms::text, true);
BEGIN
    INSERT INTO millrace_marks AS m (aggregate_hash, busy_until) VALUES (aggregate, statement_timestamp())
    ON CONFLICT (aggregate_hash) DO UPDATE SET waiting = m.waiting WHERE false;
    RETURN limited;
END $$;


--
-- Name: millrace_note_skip(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.millrace_note_skip() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
BEGIN
    INSERT INTO millrace_skips VALUES (NEW.lane, NEW.position) ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;


--
-- Name: millrace_unpark(jsonb, bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.millrace_unpark(applied jsonb, idle_ms bigint) RETURNS SETOF bigint
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'public', 'pg_temp'
    AS $$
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


--
-- Name: millrace_unpark_events(jsonb, bigint, timestamp with time zone); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.millrace_unpark_events(applied jsonb, idle_ms bigint, earliest timestamp with time zone) RETURNS SETOF bigint
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'public', 'pg_temp'
    AS $$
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


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: effects; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.effects (
    n integer NOT NULL,
    aggregate text NOT NULL,
    value text NOT NULL
);


--
-- Name: millrace_aggregates; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_aggregates (
    topic text NOT NULL COLLATE pg_catalog."C",
    aggregate_key text NOT NULL COLLATE pg_catalog."C",
    lane bigint NOT NULL,
    "position" bigint NOT NULL,
    lagging boolean DEFAULT false NOT NULL,
    numbered_at timestamp with time zone
)
WITH (fillfactor='70', autovacuum_vacuum_scale_factor='0.05');


--
-- Name: millrace_compatibility; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_compatibility (
    version bigint NOT NULL,
    oldest_build bigint NOT NULL
);


--
-- Name: millrace_delayed; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_delayed (
    seq bigint NOT NULL,
    id text NOT NULL,
    topic text NOT NULL,
    aggregate_key text NOT NULL,
    type text NOT NULL,
    headers jsonb NOT NULL,
    payload bytea,
    created_at timestamp with time zone NOT NULL,
    due_at timestamp with time zone NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02', vacuum_truncate=off);


--
-- Name: millrace_delayed_seq_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.millrace_delayed ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.millrace_delayed_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: millrace_identity; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_identity (
    only_row boolean DEFAULT true NOT NULL,
    id text NOT NULL,
    numbered_since timestamp with time zone,
    CONSTRAINT millrace_identity_only_row_check CHECK (only_row)
);


--
-- Name: millrace_inbox; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_inbox (
    event_hash bytea NOT NULL,
    consumer text NOT NULL,
    topic text NOT NULL,
    event_id text NOT NULL,
    received_at timestamp with time zone NOT NULL,
    is_alias boolean,
    key_hash bytea
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_threshold='10000', vacuum_truncate=off);


--
-- Name: millrace_marks; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_marks (
    aggregate_hash bytea NOT NULL,
    consumer text DEFAULT ''::text NOT NULL,
    topic text DEFAULT ''::text NOT NULL,
    marks text DEFAULT ''::text NOT NULL,
    previous text DEFAULT ''::text NOT NULL,
    waiting boolean DEFAULT false NOT NULL,
    busy_until timestamp with time zone NOT NULL
)
WITH (fillfactor='45', autovacuum_vacuum_scale_factor='0.05', vacuum_truncate=off);


--
-- Name: millrace_migrations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_migrations (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);


--
-- Name: millrace_migrations_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.millrace_migrations ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.millrace_migrations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: millrace_outbox; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_outbox (
    seq bigint NOT NULL,
    lane bigint NOT NULL,
    "position" bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    size integer NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    id text NOT NULL,
    topic text NOT NULL,
    aggregate_key text NOT NULL,
    type text NOT NULL,
    headers jsonb NOT NULL,
    payload bytea,
    sent_at timestamp with time zone,
    skipped_at timestamp with time zone,
    replayed_at timestamp with time zone,
    was_sent_at timestamp with time zone,
    next_attempt_at timestamp with time zone,
    locked_until timestamp with time zone,
    locked_by bigint,
    last_error text,
    error_class text,
    numbered_at timestamp with time zone
)
WITH (fillfactor='85', autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='10000', autovacuum_vacuum_cost_delay='1', vacuum_index_cleanup='on', vacuum_truncate=off);


--
-- Name: millrace_outbox_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.millrace_outbox_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: millrace_outbox_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.millrace_outbox_seq OWNED BY public.millrace_outbox.seq;


--
-- Name: millrace_parked; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_parked (
    seq bigint NOT NULL,
    event_hash bytea NOT NULL,
    aggregate_hash bytea NOT NULL,
    consumer text NOT NULL,
    topic text NOT NULL,
    event_id text NOT NULL,
    raw_id bytea NOT NULL,
    aggregate_key bytea NOT NULL,
    headers bytea NOT NULL,
    payload bytea,
    is_head boolean NOT NULL,
    attempts integer NOT NULL,
    last_error text,
    parked_at timestamp with time zone NOT NULL,
    tried_at timestamp with time zone,
    skipped_at timestamp with time zone,
    record_partition integer,
    record_offset bigint,
    record_time timestamp with time zone,
    hold text,
    producer text,
    stamp_position bigint,
    stamp_previous bigint,
    stamp_time bigint,
    reached bigint
)
WITH (autovacuum_vacuum_scale_factor='0.02', vacuum_truncate=off);


--
-- Name: millrace_parked_seq_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.millrace_parked ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.millrace_parked_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: millrace_positions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_positions (
    consumer text NOT NULL,
    topic text NOT NULL,
    partition_id integer NOT NULL,
    topic_id text NOT NULL,
    next_offset bigint NOT NULL,
    log_end bigint NOT NULL,
    epoch bigint NOT NULL,
    saved_at timestamp with time zone NOT NULL,
    replaced_at timestamp with time zone,
    first_offset bigint DEFAULT 0 NOT NULL,
    last_end bigint DEFAULT 0 NOT NULL,
    last_sum bigint DEFAULT 0 NOT NULL,
    last_epoch bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='50', vacuum_truncate=off);


--
-- Name: millrace_replicas; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_replicas (
    consumer text NOT NULL,
    topic text NOT NULL,
    replica text NOT NULL,
    state text NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    failing boolean,
    cut_off boolean
)
WITH (fillfactor='50', vacuum_truncate=off);


--
-- Name: millrace_requests; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_requests (
    key_hash bytea NOT NULL,
    request_hash bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    answer bytea
)
WITH (fillfactor='80', autovacuum_vacuum_scale_factor='0.02', vacuum_truncate=off);


--
-- Name: millrace_runs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_runs (
    seq bigint NOT NULL,
    id text NOT NULL,
    kind text NOT NULL,
    unique_key text,
    created_at timestamp with time zone NOT NULL,
    due_at timestamp with time zone NOT NULL,
    lease_token bigint,
    locked_until timestamp with time zone,
    failures integer DEFAULT 0 NOT NULL,
    crashes integer DEFAULT 0 NOT NULL,
    cancelled_at timestamp with time zone,
    finished_at timestamp with time zone,
    outcome text,
    last_error text,
    headers text NOT NULL,
    args text NOT NULL,
    checkpoint text,
    outages integer DEFAULT 0 NOT NULL,
    deferred_at timestamp with time zone,
    hook_due_at timestamp with time zone,
    hook_tries integer DEFAULT 0 NOT NULL,
    hook_error text,
    hook_done_at timestamp with time zone
)
WITH (fillfactor='80', autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='5000', vacuum_index_cleanup='on', vacuum_truncate=off);


--
-- Name: millrace_runs_seq_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.millrace_runs ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.millrace_runs_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: millrace_schedules; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_schedules (
    name text NOT NULL,
    spec text NOT NULL,
    next_at timestamp with time zone NOT NULL,
    last_tick_at timestamp with time zone,
    backed_until timestamp with time zone
);


--
-- Name: millrace_services; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_services (
    name text NOT NULL,
    seen_at timestamp with time zone NOT NULL
);


--
-- Name: millrace_skips; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_skips (
    lane bigint NOT NULL,
    "position" bigint NOT NULL
);


--
-- Name: millrace_starts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_starts (
    consumer text NOT NULL,
    topic text NOT NULL,
    starts_at timestamp with time zone,
    from_start_at timestamp with time zone,
    salt text DEFAULT ''::text NOT NULL
);


--
-- Name: millrace_subscriptions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_subscriptions (
    consumer text NOT NULL,
    topic text NOT NULL,
    group_id text NOT NULL,
    paused_at timestamp with time zone,
    unfinished_reset text DEFAULT ''::text NOT NULL,
    lag bigint DEFAULT 0 NOT NULL,
    oldest_at timestamp with time zone,
    never_written boolean DEFAULT false NOT NULL,
    measured_at timestamp with time zone,
    last_error text DEFAULT ''::text NOT NULL,
    last_error_at timestamp with time zone,
    seen_at timestamp with time zone NOT NULL,
    began_at timestamp with time zone,
    allows_gaps boolean DEFAULT false NOT NULL
)
WITH (fillfactor='50', vacuum_truncate=off);


--
-- Name: millrace_topics; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_topics (
    topic text NOT NULL,
    placement text NOT NULL
);


--
-- Name: millrace_tries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_tries (
    event_hash bytea NOT NULL,
    tries integer NOT NULL,
    noted_at timestamp with time zone NOT NULL,
    company integer DEFAULT 0 NOT NULL
)
WITH (vacuum_truncate=off);


--
-- Name: millrace_warnings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_warnings (
    kind text NOT NULL,
    consumer text NOT NULL,
    topic text NOT NULL,
    other_service text NOT NULL,
    loop_name text NOT NULL,
    records bigint NOT NULL,
    cause text NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone
);


--
-- Data for Name: effects; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.effects VALUES (0, 'balance-old-9', '1');
INSERT INTO public.effects VALUES (0, 'balance-old-0', '1');
INSERT INTO public.effects VALUES (0, 'balance-old-1', '1');
INSERT INTO public.effects VALUES (0, 'balance-old-10', '1');
INSERT INTO public.effects VALUES (0, 'balance-old-11', '1');
INSERT INTO public.effects VALUES (0, 'balance-old-2', '1');
INSERT INTO public.effects VALUES (0, 'balance-old-3', '1');
INSERT INTO public.effects VALUES (0, 'balance-old-4', '1');
INSERT INTO public.effects VALUES (0, 'balance-old-5', '1');
INSERT INTO public.effects VALUES (0, 'balance-old-6', '1');
INSERT INTO public.effects VALUES (0, 'balance-old-7', '1');
INSERT INTO public.effects VALUES (0, 'balance-old-8', '1');
INSERT INTO public.effects VALUES (0, 'balance-new-1', '1');
INSERT INTO public.effects VALUES (0, 'balance-new-0', '1');
INSERT INTO public.effects VALUES (0, 'balance-between', '1');
INSERT INTO public.effects VALUES (0, 'balance-new-11', '1');
INSERT INTO public.effects VALUES (0, 'balance-new-3', '1');
INSERT INTO public.effects VALUES (0, 'balance-new-8', '1');
INSERT INTO public.effects VALUES (0, 'balance-new-4', '1');
INSERT INTO public.effects VALUES (0, 'balance-new-9', '1');
INSERT INTO public.effects VALUES (0, 'balance-new-10', '1');
INSERT INTO public.effects VALUES (0, 'balance-new-2', '1');
INSERT INTO public.effects VALUES (0, 'balance-new-5', '1');
INSERT INTO public.effects VALUES (0, 'balance-new-6', '1');
INSERT INTO public.effects VALUES (0, 'balance-new-7', '1');
INSERT INTO public.effects VALUES (0, 'imported', 'i1');
INSERT INTO public.effects VALUES (1, 'imported', 'i2');
INSERT INTO public.effects VALUES (0, 'sent', 's1');
INSERT INTO public.effects VALUES (1, 'sent', 's2');
INSERT INTO public.effects VALUES (0, 'a', 'loan');


--
-- Data for Name: millrace_aggregates; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-old-1', 2, 1, false, '2027-01-02 20:11:01.552996+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-old-10', 3, 1, false, '2027-01-02 20:11:01.553132+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-old-11', 4, 1, false, '2027-01-02 20:11:01.553198+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-old-2', 5, 1, false, '2027-01-02 20:11:01.553253+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-old-3', 6, 1, false, '2027-01-02 20:11:01.553303+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-old-4', 7, 1, false, '2027-01-02 20:11:01.553334+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-old-5', 8, 1, false, '2027-01-02 20:11:01.553368+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-old-6', 9, 1, false, '2027-01-02 20:11:01.553408+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-old-7', 10, 1, false, '2027-01-02 20:11:01.553445+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-old-8', 11, 1, false, '2027-01-02 20:11:01.553471+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-old-9', 12, 1, false, '2027-01-02 20:11:01.553495+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-old-0', 1, 3, false, '2027-01-02 20:11:02.085059+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-between', 15, 1, false, '2027-01-02 20:11:02.405882+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-new-0', 16, 1, false, '2027-01-02 20:11:02.623472+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-new-1', 17, 1, false, '2027-01-02 20:11:02.623574+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-new-10', 18, 1, false, '2027-01-02 20:11:02.623618+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-new-11', 19, 1, false, '2027-01-02 20:11:02.623844+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-new-2', 20, 1, false, '2027-01-02 20:11:02.623885+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-new-3', 21, 1, false, '2027-01-02 20:11:02.623915+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-new-4', 22, 1, false, '2027-01-02 20:11:02.623942+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-new-5', 23, 1, false, '2027-01-02 20:11:02.623966+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-new-6', 24, 1, false, '2027-01-02 20:11:02.624008+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-new-7', 25, 1, false, '2027-01-02 20:11:02.624034+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-new-8', 26, 1, false, '2027-01-02 20:11:02.624058+00');
INSERT INTO public.millrace_aggregates VALUES ('balances', 'balance-new-9', 27, 1, false, '2027-01-02 20:11:02.624112+00');
INSERT INTO public.millrace_aggregates VALUES ('loans', 'parked', 28, 3, false, '2027-01-02 20:11:03.726397+00');
INSERT INTO public.millrace_aggregates VALUES ('loans', 'sent', 30, 3, false, '2027-01-02 20:11:03.726554+00');
INSERT INTO public.millrace_aggregates VALUES ('loans', 'a', 34, 1, false, '2027-01-02 20:11:03.746006+00');


--
-- Data for Name: millrace_compatibility; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_compatibility VALUES (5, 4);
INSERT INTO public.millrace_compatibility VALUES (6, 5);
INSERT INTO public.millrace_compatibility VALUES (7, 5);
INSERT INTO public.millrace_compatibility VALUES (8, 5);
INSERT INTO public.millrace_compatibility VALUES (9, 5);


--
-- Data for Name: millrace_delayed; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_delayed OVERRIDING SYSTEM VALUE VALUES (1, 'd2', 'reminders', 'reminded', 'Due', '{}', '\x6432', '2027-01-02 20:11:04.156736+00', '2027-01-02 20:11:05.152+00');
INSERT INTO public.millrace_delayed OVERRIDING SYSTEM VALUE VALUES (2, 'distant', 'reminders', 'reminded', 'Due', '{}', '\x64697374616e74', '2027-01-02 20:11:04.157509+00', '2126-12-09 20:11:04.158+00');
INSERT INTO public.millrace_delayed OVERRIDING SYSTEM VALUE VALUES (3, 'd1', 'reminders', 'reminded', 'Due', '{}', '\x6431', '2027-01-02 20:11:04.157758+00', '2027-01-02 20:11:04.159+00');


--
-- Data for Name: millrace_identity; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_identity VALUES (true, 'e0e713d9640644058c214419908dcaaf', '2027-01-02 20:10:59.317623+00');


--
-- Data for Name: millrace_inbox; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_inbox VALUES ('\x2b4f755bb082fd8b433cfa25f05811baf9ed96da500393ea0939780e1356a4f6', 'auditor', 'balances', 'balance-old-9/1', '2027-01-02 20:11:01.931708+00', false, '\x53e6bbd496c48db1');
INSERT INTO public.millrace_inbox VALUES ('\xdfc624f8a273ffee7084c0e46c4608eb7bbb5f23e0f89d62c17c28622df71a53', 'auditor', 'balances', 'balance-old-0/1', '2027-01-02 20:11:01.94732+00', false, '\x0356dddc7d6a28d2');
INSERT INTO public.millrace_inbox VALUES ('\xf418e8dab7e4f8d6d8aa957e50c0ab44e8e53f7a648b10d3808bfd48a3444653', 'auditor', 'balances', 'balance-old-1/1', '2027-01-02 20:11:01.965316+00', false, '\xa09bbfea779d3fa4');
INSERT INTO public.millrace_inbox VALUES ('\xb9b9c1c89c145c9d6e1052be2c0d41088a35b25d611b809420a45e3172be88ee', 'auditor', 'balances', 'balance-old-10/1', '2027-01-02 20:11:01.967402+00', false, '\x7794de5101fc5e57');
INSERT INTO public.millrace_inbox VALUES ('\xb6b6c038e59e1fb40c6cfaf6a00114c5f8a9216c993553a8ba5d9ffb347b9542', 'auditor', 'balances', 'balance-old-11/1', '2027-01-02 20:11:01.985458+00', false, '\x21e8fd5a24af273f');
INSERT INTO public.millrace_inbox VALUES ('\x705d5db50b33853a37b156a8b300239c09d6ccad98e270dc43f222b8eb20fe44', 'auditor', 'balances', 'balance-old-2/1', '2027-01-02 20:11:01.997371+00', false, '\xfc41403bf8ff5f83');
INSERT INTO public.millrace_inbox VALUES ('\x4e11ccc3e8687190b8781a0904cec275b083b030cff966a39943961fc511060f', 'auditor', 'balances', 'balance-old-3/1', '2027-01-02 20:11:02.008418+00', false, '\x49c8964a6016ad00');
INSERT INTO public.millrace_inbox VALUES ('\x29e112564b8f3e64a11c5f4a780f2561be79411a7c9b8d63b6f2a94787f0b4b8', 'auditor', 'balances', 'balance-old-4/1', '2027-01-02 20:11:02.010198+00', false, '\x2b0e852bfff4cb09');
INSERT INTO public.millrace_inbox VALUES ('\x4303d35a76ccb21360f41d36bcd772bb02fcb2a829b7ded2d73fbeb2c49c4ed4', 'auditor', 'balances', 'balance-old-5/1', '2027-01-02 20:11:02.025017+00', false, '\x3dabf22e78256246');
INSERT INTO public.millrace_inbox VALUES ('\x695a43c8c3dabb90da054f7ec1b15be5fa084900a443fa572b8cd26c9eec1998', 'auditor', 'balances', 'balance-old-6/1', '2027-01-02 20:11:02.031513+00', false, '\x72664b1823b06592');
INSERT INTO public.millrace_inbox VALUES ('\x2236867bd746a8b0320ed7968e571f56ceed8e595712c746ede88892cc3061f3', 'auditor', 'balances', 'balance-old-7/1', '2027-01-02 20:11:02.038816+00', false, '\x09cf147e13669720');
INSERT INTO public.millrace_inbox VALUES ('\xcb3d622eef7063ccf1034a5f5f45fcb0a80090b44058a1f6ab450be69977fe35', 'auditor', 'balances', 'balance-old-8/1', '2027-01-02 20:11:02.064359+00', false, '\xc1fc9407dbb2cbde');
INSERT INTO public.millrace_inbox VALUES ('\x0c90b56c50e511b74635791de8ef3071c97939009a6cc533330b7a4154341f3c', 'auditor', 'balances', 'balance-old-0/waiting', '2027-01-02 20:11:02.125741+00', false, '\x0356dddc7d6a28d2');
INSERT INTO public.millrace_inbox VALUES ('\xf28d1c4dd56fde328a43595c2f62f8a726bc01d6f9c1c3501d10ea976ac8cdf6', 'auditor', 'balances', 'balance-new-1/1', '2027-01-02 20:11:02.798313+00', false, '\x1ea0c4f4dc9eb979');
INSERT INTO public.millrace_inbox VALUES ('\x0ebdec380b45db1b09652c0f389ad6fab23ea7a722d61f148826ceb3c5a9f612', 'auditor', 'balances', 'balance-new-0/1', '2027-01-02 20:11:02.808699+00', false, '\x5e15d681f3809c45');
INSERT INTO public.millrace_inbox VALUES ('\xd196af8f123d23bd7261c19f7b5dd302d1bdbc8dbf19ebe0b7c150ae7c3be48c', 'auditor', 'balances', 'balance-between/1', '2027-01-02 20:11:02.820708+00', false, '\xacb8dd48c9639b1b');
INSERT INTO public.millrace_inbox VALUES ('\x9f732b903da192510a5124333914b3b8b01ffb45bf5ef791c430a17fcd7d9060', 'auditor', 'balances', 'balance-new-11/1', '2027-01-02 20:11:02.837501+00', false, '\xeb4ed278350be20e');
INSERT INTO public.millrace_inbox VALUES ('\x948a6bcb4040100cec371864ff842f06428d9d5c3341983b1d8e4b1f1676bf68', 'auditor', 'balances', 'balance-new-3/1', '2027-01-02 20:11:02.831096+00', false, '\xbd8b0ddf5b0e720e');
INSERT INTO public.millrace_inbox VALUES ('\x19345f3e1be5bac34ce0f8093abf829368e1c5ecabc92f335c6682465c7a24fc', 'auditor', 'balances', 'balance-new-8/1', '2027-01-02 20:11:02.845722+00', false, '\xdb0994c99c9679e8');
INSERT INTO public.millrace_inbox VALUES ('\x32703c73b2d2030e27380331e04141bbf2d463aaaf1702236e5cd5d5c387cf95', 'auditor', 'balances', 'balance-new-9/1', '2027-01-02 20:11:02.847659+00', false, '\xf4576048a1bad4df');
INSERT INTO public.millrace_inbox VALUES ('\x293b6e422b7861c54401d1284626222e5233b63d9b181000428af371e3346fc5', 'auditor', 'balances', 'balance-new-4/1', '2027-01-02 20:11:02.84801+00', false, '\xfc02df1431c3402d');
INSERT INTO public.millrace_inbox VALUES ('\x48fc89820cc234795e1d70ca48c319d70b6eac598127f6102cc32fa33b0ee4b9', 'auditor', 'balances', 'balance-new-10/1', '2027-01-02 20:11:02.871257+00', false, '\x713dbb5b65b70c55');
INSERT INTO public.millrace_inbox VALUES ('\x4f07ba582ffbda3f6147568992d28d3e221405e3e16ebea03c26d60435a06bb2', 'auditor', 'balances', 'balance-new-2/1', '2027-01-02 20:11:02.880507+00', false, '\xf85d21c812ff48ac');
INSERT INTO public.millrace_inbox VALUES ('\x0b760bd1f8924a09e0ec3c6002739e7303746841d56352bb4b4c4a9951b2f82a', 'auditor', 'balances', 'balance-new-5/1', '2027-01-02 20:11:02.885358+00', false, '\x9df5a29f8c91bb50');
INSERT INTO public.millrace_inbox VALUES ('\x09d030d1abb32b645a21db3896c8db4b4a9b113a8fce018946684177758d8a74', 'auditor', 'balances', 'balance-new-6/1', '2027-01-02 20:11:02.894153+00', false, '\x0bf066e1f40a6478');
INSERT INTO public.millrace_inbox VALUES ('\x1fd55b71e4c1c0ac2e54a96a72f1dce92a27d7fdbc73fb2fac32905e880a105a', 'auditor', 'balances', 'balance-new-7/1', '2027-01-02 20:11:02.899948+00', false, '\x4b284e4bfa6e4e8b');
INSERT INTO public.millrace_inbox VALUES ('\x5ef111243602bf81d85c94492123bfed7f42f1eaf99c24aacd94c08377be7e38', 'ledger', 'loans', 's1', '2027-01-02 20:11:03.444945+00', false, '\x7afbb3347fb7252e');
INSERT INTO public.millrace_inbox VALUES ('\xf882aaf51bccb1f70b6d14725bc310572b47bf3e65cc7ca2b8eb828f87255c20', 'ledger', 'loans', 's2', '2027-01-02 20:11:03.450187+00', false, '\x7afbb3347fb7252e');
INSERT INTO public.millrace_inbox VALUES ('\xfa54c4774ae36de97f160bf6f6b59a91d2203e90a8cec9307ed1929622b9f950', 'ledger', 'loans', 'p1', '2027-01-02 20:11:03.523167+00', false, '\xbbe7d3d2e328e1f6');
INSERT INTO public.millrace_inbox VALUES ('\xe36f19f37261fd42eda5881666c80a1416d077a8a69cac350fe730be8ff5b520', 'ledger', 'loans', 'p2', '2027-01-02 20:11:03.52765+00', false, '\xbbe7d3d2e328e1f6');


--
-- Data for Name: millrace_marks; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_marks VALUES ('\xa4539c6879e01d874432ebbb50c2744262f442f417fe339a206504de7dfabc53', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.12.1.0.1798920661553495.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\xde3f9574eecad69cd0b09a205bf0c824b290734d451dada7ebbf913ecd802ddb', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.2.1.0.1798920661552996.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\xab3060b3b2ac852201df50b3240b4ef18b9a35f5f054fe75cae65e81db134771', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.3.1.0.1798920661553132.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\x917cc943239aaece814ce058b4af8fbd0dd3cacf184fb7270a3d72542b251663', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.4.1.0.1798920661553198.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\x7f6111b7816cb6d425b62ae47077b47cf62babac26567332f3579630eecdf449', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.5.1.0.1798920661553253.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\x8bb84ef2995bd446dee35e30a828b2029d9a716c0387a006dce9d52111742ab5', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.6.1.0.1798920661553303.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\x06eb57964bcee9a0c421ab3e230ea180f5e63e95bd206811b898dfec1a3f4675', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.7.1.0.1798920661553334.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\xd5171d8f06ed6754b75b6f3def6e0e7a69fab5b98209dd12ea495e0d9ceedc52', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.8.1.0.1798920661553368.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\x3469974587c8d65b9bec23b6a20b10712898cc6466affe0b8c8922d3aab93f3c', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.9.1.0.1798920661553408.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\x9f1e2ef17439bf4fc5000ec76a2cf27dfd23107ec2224a3793689c47e68cf47b', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.10.1.0.1798920661553445.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\x85d965e1c065cc332f2c1f0e5bf520109c1364b1678f2a00ba89ac8611289121', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.11.1.0.1798920661553471.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\xd59acb5ec4816bcdc641ee8ae124453b83b3e1932c095abb6677ba618fbca91e', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.1.1.2.1798920661547574.0', 'e0e713d9640644058c214419908dcaaf.1.1.0.1798920661547574.0', true, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\x0dc360f58ab1f62683e76ce61e67b55aac65fd910fdd01e1f985c5c3dd8925ae', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.17.1.0.1798920662623574.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\x71fa68689ba63687b5401854bd4efe1d056b9045b927a510e26bef7552dfe83d', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.16.1.0.1798920662623472.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\x94c5446776cd89199a0c2cd910bef73611a290820138d2248ec9d002c5878eb5', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.15.1.0.1798920662405882.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\xd3ff3e6a00bbd214d6d859322544441978b5d8f15b07a9fd94e43c2fe9d3aabe', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.21.1.0.1798920662623915.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\x731faeaa21fd3be3bbc7b6a1997509dff324ba8adb3cb96dfb7a6fd156715f2d', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.19.1.0.1798920662623844.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\xa1b31bb676be5e727c853488920636476f03348bc928c98dd1a0093114005a35', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.26.1.0.1798920662624058.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\xcacea0d5b926248ac8ff6e970450aba0721237d9d85ee7e63d391d836cfb26a5', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.27.1.0.1798920662624112.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\x50c282bcd477770f9ad0ed3c81667995e472911e58c9c8b5e57b4abcff6fc077', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.22.1.0.1798920662623942.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\x7d32303a83aa4a8ab0abcdaba874cfb8c6d112a165761b49055c08c2e051bdb4', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.18.1.0.1798920662623618.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\x8b11737f532f0d8141c0499963f89dbcb3ab0eb47e09638b1f27b443e40d7dbb', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.20.1.0.1798920662623885.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\x9716b8164e54f0e6c7193f95ba4454bc2dc030dceea8b7822348d671de886285', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.23.1.0.1798920662623966.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\xaa7a8db85542b4b42d9a366436343b230853d48def425ba5251e9705ea0b4324', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.24.1.0.1798920662624008.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\x0c1c61aed59448ac57ad426d1e71877158f24d8a6be37d518f6f192f04fb9caf', 'auditor', 'balances', 'e0e713d9640644058c214419908dcaaf.25.1.0.1798920662624034.0', '', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\x156e7b30519fd37ff03e37fb2bf3eb0ac670c3113e2c1802f7cbe1b0b1eedfd4', 'ledger', 'loans', 'e0e713d9640644058c214419908dcaaf.30.2.0.1798920663046540.0', 'e0e713d9640644058c214419908dcaaf.30.1.0.1798920663046502.0', false, '2027-01-03 00:00:00+00');
INSERT INTO public.millrace_marks VALUES ('\xa84061d1ef10042884010ccd5c5d3324fe5f5746998e4e8b25dd9304128bf5b3', 'ledger', 'loans', 'e0e713d9640644058c214419908dcaaf.28.2.0.1798920663046460.0', 'e0e713d9640644058c214419908dcaaf.28.1.0.1798920663046350.0', false, '2027-01-03 00:00:00+00');


--
-- Data for Name: millrace_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_migrations VALUES (1, 0, true, '2027-01-02 20:10:59.161099');
INSERT INTO public.millrace_migrations VALUES (2, 1, true, '2027-01-02 20:10:59.165908');
INSERT INTO public.millrace_migrations VALUES (3, 2, true, '2027-01-02 20:10:59.181076');
INSERT INTO public.millrace_migrations VALUES (4, 3, true, '2027-01-02 20:10:59.191419');
INSERT INTO public.millrace_migrations VALUES (5, 4, true, '2027-01-02 20:10:59.198542');
INSERT INTO public.millrace_migrations VALUES (6, 5, true, '2027-01-02 20:10:59.200549');
INSERT INTO public.millrace_migrations VALUES (7, 6, true, '2027-01-02 20:10:59.278077');
INSERT INTO public.millrace_migrations VALUES (8, 7, true, '2027-01-02 20:10:59.290006');
INSERT INTO public.millrace_migrations VALUES (9, 8, true, '2027-01-02 20:10:59.31094');
INSERT INTO public.millrace_migrations VALUES (10, 9, true, '2027-01-02 20:10:59.325941');


--
-- Data for Name: millrace_outbox; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_outbox VALUES (16, 16, 1, '2027-01-02 20:11:02.623425+00', 16, 0, 'balance-new-0/1', 'balances', 'balance-new-0', 'Changed', '{}', '\x31', '2027-01-02 20:11:02.653296+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:02.623472+00');
INSERT INTO public.millrace_outbox VALUES (17, 17, 1, '2027-01-02 20:11:02.623559+00', 16, 0, 'balance-new-1/1', 'balances', 'balance-new-1', 'Changed', '{}', '\x31', '2027-01-02 20:11:02.653296+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:02.623574+00');
INSERT INTO public.millrace_outbox VALUES (12, 12, 1, '2027-01-02 20:11:01.553487+00', 16, 0, 'balance-old-9/1', 'balances', 'balance-old-9', 'Changed', '{}', '\x31', '2027-01-02 20:11:01.79381+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:01.553495+00');
INSERT INTO public.millrace_outbox VALUES (1, 1, 1, '2027-01-02 20:11:01.546331+00', 16, 0, 'balance-old-0/1', 'balances', 'balance-old-0', 'Changed', '{}', '\x31', '2027-01-02 20:11:01.795076+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:01.547574+00');
INSERT INTO public.millrace_outbox VALUES (2, 2, 1, '2027-01-02 20:11:01.552895+00', 16, 0, 'balance-old-1/1', 'balances', 'balance-old-1', 'Changed', '{}', '\x31', '2027-01-02 20:11:01.795076+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:01.552996+00');
INSERT INTO public.millrace_outbox VALUES (3, 3, 1, '2027-01-02 20:11:01.553081+00', 17, 0, 'balance-old-10/1', 'balances', 'balance-old-10', 'Changed', '{}', '\x31', '2027-01-02 20:11:01.795076+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:01.553132+00');
INSERT INTO public.millrace_outbox VALUES (4, 4, 1, '2027-01-02 20:11:01.553164+00', 17, 0, 'balance-old-11/1', 'balances', 'balance-old-11', 'Changed', '{}', '\x31', '2027-01-02 20:11:01.795076+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:01.553198+00');
INSERT INTO public.millrace_outbox VALUES (5, 5, 1, '2027-01-02 20:11:01.553222+00', 16, 0, 'balance-old-2/1', 'balances', 'balance-old-2', 'Changed', '{}', '\x31', '2027-01-02 20:11:01.795076+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:01.553253+00');
INSERT INTO public.millrace_outbox VALUES (6, 6, 1, '2027-01-02 20:11:01.553275+00', 16, 0, 'balance-old-3/1', 'balances', 'balance-old-3', 'Changed', '{}', '\x31', '2027-01-02 20:11:01.795076+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:01.553303+00');
INSERT INTO public.millrace_outbox VALUES (7, 7, 1, '2027-01-02 20:11:01.553325+00', 16, 0, 'balance-old-4/1', 'balances', 'balance-old-4', 'Changed', '{}', '\x31', '2027-01-02 20:11:01.795076+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:01.553334+00');
INSERT INTO public.millrace_outbox VALUES (8, 8, 1, '2027-01-02 20:11:01.553359+00', 16, 0, 'balance-old-5/1', 'balances', 'balance-old-5', 'Changed', '{}', '\x31', '2027-01-02 20:11:01.795076+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:01.553368+00');
INSERT INTO public.millrace_outbox VALUES (9, 9, 1, '2027-01-02 20:11:01.553399+00', 16, 0, 'balance-old-6/1', 'balances', 'balance-old-6', 'Changed', '{}', '\x31', '2027-01-02 20:11:01.795076+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:01.553408+00');
INSERT INTO public.millrace_outbox VALUES (10, 10, 1, '2027-01-02 20:11:01.553437+00', 16, 0, 'balance-old-7/1', 'balances', 'balance-old-7', 'Changed', '{}', '\x31', '2027-01-02 20:11:01.795076+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:01.553445+00');
INSERT INTO public.millrace_outbox VALUES (11, 11, 1, '2027-01-02 20:11:01.553463+00', 16, 0, 'balance-old-8/1', 'balances', 'balance-old-8', 'Changed', '{}', '\x31', '2027-01-02 20:11:01.795076+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:01.553471+00');
INSERT INTO public.millrace_outbox VALUES (13, 1, 2, '2027-01-02 20:11:02.079553+00', 19, 0, 'balance-old-0/lost', 'balances', 'balance-old-0', 'Changed', '{}', '\x6c6f7374', '2027-01-02 20:11:02.079553+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:02.079624+00');
INSERT INTO public.millrace_outbox VALUES (14, 1, 3, '2027-01-02 20:11:02.084982+00', 22, 0, 'balance-old-0/waiting', 'balances', 'balance-old-0', 'Changed', '{}', '\x77616974696e67', '2027-01-02 20:11:02.116654+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:02.085059+00');
INSERT INTO public.millrace_outbox VALUES (15, 15, 1, '2027-01-02 20:11:02.405836+00', 18, 0, 'balance-between/1', 'balances', 'balance-between', 'Changed', '{}', '\x31', '2027-01-02 20:11:02.616883+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:02.405882+00');
INSERT INTO public.millrace_outbox VALUES (27, 27, 1, '2027-01-02 20:11:02.624074+00', 16, 0, 'balance-new-9/1', 'balances', 'balance-new-9', 'Changed', '{}', '\x31', '2027-01-02 20:11:02.652234+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:02.624112+00');
INSERT INTO public.millrace_outbox VALUES (18, 18, 1, '2027-01-02 20:11:02.623607+00', 17, 0, 'balance-new-10/1', 'balances', 'balance-new-10', 'Changed', '{}', '\x31', '2027-01-02 20:11:02.653296+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:02.623618+00');
INSERT INTO public.millrace_outbox VALUES (19, 19, 1, '2027-01-02 20:11:02.623825+00', 17, 0, 'balance-new-11/1', 'balances', 'balance-new-11', 'Changed', '{}', '\x31', '2027-01-02 20:11:02.653296+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:02.623844+00');
INSERT INTO public.millrace_outbox VALUES (20, 20, 1, '2027-01-02 20:11:02.623874+00', 16, 0, 'balance-new-2/1', 'balances', 'balance-new-2', 'Changed', '{}', '\x31', '2027-01-02 20:11:02.653296+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:02.623885+00');
INSERT INTO public.millrace_outbox VALUES (21, 21, 1, '2027-01-02 20:11:02.623906+00', 16, 0, 'balance-new-3/1', 'balances', 'balance-new-3', 'Changed', '{}', '\x31', '2027-01-02 20:11:02.653296+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:02.623915+00');
INSERT INTO public.millrace_outbox VALUES (22, 22, 1, '2027-01-02 20:11:02.623933+00', 16, 0, 'balance-new-4/1', 'balances', 'balance-new-4', 'Changed', '{}', '\x31', '2027-01-02 20:11:02.653296+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:02.623942+00');
INSERT INTO public.millrace_outbox VALUES (23, 23, 1, '2027-01-02 20:11:02.623958+00', 16, 0, 'balance-new-5/1', 'balances', 'balance-new-5', 'Changed', '{}', '\x31', '2027-01-02 20:11:02.653296+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:02.623966+00');
INSERT INTO public.millrace_outbox VALUES (24, 24, 1, '2027-01-02 20:11:02.623998+00', 16, 0, 'balance-new-6/1', 'balances', 'balance-new-6', 'Changed', '{}', '\x31', '2027-01-02 20:11:02.653296+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:02.624008+00');
INSERT INTO public.millrace_outbox VALUES (25, 25, 1, '2027-01-02 20:11:02.624026+00', 16, 0, 'balance-new-7/1', 'balances', 'balance-new-7', 'Changed', '{}', '\x31', '2027-01-02 20:11:02.653296+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:02.624034+00');
INSERT INTO public.millrace_outbox VALUES (26, 26, 1, '2027-01-02 20:11:02.624051+00', 16, 0, 'balance-new-8/1', 'balances', 'balance-new-8', 'Changed', '{}', '\x31', '2027-01-02 20:11:02.653296+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:02.624058+00');
INSERT INTO public.millrace_outbox VALUES (28, 28, 1, '2027-01-02 20:11:03.046298+00', 10, 0, 'p1', 'loans', 'parked', 'Changed', '{}', '\x7031', '2027-01-02 20:11:03.253976+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:03.04635+00');
INSERT INTO public.millrace_outbox VALUES (29, 28, 2, '2027-01-02 20:11:03.046435+00', 10, 0, 'p2', 'loans', 'parked', 'Changed', '{}', '\x7032', '2027-01-02 20:11:03.253976+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:03.04646+00');
INSERT INTO public.millrace_outbox VALUES (30, 30, 1, '2027-01-02 20:11:03.046489+00', 8, 0, 's1', 'loans', 'sent', 'Changed', '{}', '\x7331', '2027-01-02 20:11:03.256514+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:03.046502+00');
INSERT INTO public.millrace_outbox VALUES (31, 30, 2, '2027-01-02 20:11:03.046524+00', 8, 0, 's2', 'loans', 'sent', 'Changed', '{}', '\x7332', '2027-01-02 20:11:03.256514+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:03.04654+00');
INSERT INTO public.millrace_outbox VALUES (32, 28, 3, '2027-01-02 20:11:03.724872+00', 10, 0, 'p3', 'loans', 'parked', 'Changed', '{}', '\x7033', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:03.726397+00');
INSERT INTO public.millrace_outbox VALUES (33, 30, 3, '2027-01-02 20:11:03.726489+00', 8, 0, 's3', 'loans', 'sent', 'Changed', '{}', '\x7333', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:03.726554+00');
INSERT INTO public.millrace_outbox VALUES (34, 34, 1, '2027-01-02 20:11:03.745923+00', 28, 0, '01a2d806-f2c1-7b81-b372-04beef33505d', 'loans', 'a', 'Changed', '{"correlation_id": "k"}', '\x6c6f616e', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '2027-01-02 20:11:03.746006+00');


--
-- Data for Name: millrace_parked; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_parked OVERRIDING SYSTEM VALUE VALUES (1, '\x0c90b56c50e511b74635791de8ef3071c97939009a6cc533330b7a4154341f3c', '\x5b82bd80dc380d52f606be6591742ed194b15acc222a4e9a5014f51ba7160540', 'auditor', 'balances', 'balance-old-0/waiting', '\x62616c616e63652d6f6c642d302f77616974696e67', '\x62616c616e63652d6f6c642d30', '\x5b7b226e616d65223a2262576c7362484a685932566662334a6b5a58493d222c2276616c7565223a225a54426c4e7a457a5a446b324e4441324e4451774e54686a4d6a45304e4445354f5441345a474e68595759754d53347a4c6a49754d5463354f446b794d4459324d6a41344e5441314f5334774c6d566a597a5a6a4d575669227d2c7b226e616d65223a22593256666333426c59335a6c636e4e706232343d222c2276616c7565223a224d533477227d2c7b226e616d65223a22593256666157513d222c2276616c7565223a22596d46735957356a5a533176624751744d43393359576c306157356e227d2c7b226e616d65223a225932566664486c775a513d3d222c2276616c7565223a2251326868626d646c5a413d3d227d2c7b226e616d65223a225932566663323931636d4e6c222c2276616c7565223a22624756755a476c755a773d3d227d2c7b226e616d65223a225932566664476c745a513d3d222c2276616c7565223a224d6a41794e7930774d5330774d6c51794d446f784d546f774d6934774f4451354f444a61227d2c7b226e616d65223a225932566662576c7362484a685932567762334e7064476c7662673d3d222c2276616c7565223a224d773d3d227d5d', '\x77616974696e67', true, 0, 'it waits for the missing position 2 from service lending: run `millrace outbox replay` there, or retry it to accept the gap', '2027-01-02 20:11:02.133365+00', '2226-11-15 20:11:02.149917+00', NULL, 0, 12, '2027-01-02 20:11:02.106+00', 'gap', 'lending', 3, 2, 1798920662085059, 1);
INSERT INTO public.millrace_parked OVERRIDING SYSTEM VALUE VALUES (2, '\xfa54c4774ae36de97f160bf6f6b59a91d2203e90a8cec9307ed1929622b9f950', '\xa84061d1ef10042884010ccd5c5d3324fe5f5746998e4e8b25dd9304128bf5b3', 'ledger', 'loans', 'p1', '\x7031', '\x7061726b6564', '\x5b7b226e616d65223a22593256666157513d222c2276616c7565223a226344453d227d2c7b226e616d65223a225932566664486c775a513d3d222c2276616c7565223a2251326868626d646c5a413d3d227d2c7b226e616d65223a225932566663323931636d4e6c222c2276616c7565223a22624756755a476c755a773d3d227d2c7b226e616d65223a225932566664476c745a513d3d222c2276616c7565223a224d6a41794e7930774d5330774d6c51794d446f784d546f774d7934774e4459794f546861227d2c7b226e616d65223a225932566662576c7362484a685932567762334e7064476c7662673d3d222c2276616c7565223a224d513d3d227d2c7b226e616d65223a2262576c7362484a685932566662334a6b5a58493d222c2276616c7565223a225a54426c4e7a457a5a446b324e4441324e4451774e54686a4d6a45304e4445354f5441345a474e68595759754d6a67754d5334774c6a45334f5467354d6a41324e6a4d774e44597a4e5441754d43356959544a694f57526a5a513d3d227d2c7b226e616d65223a22593256666333426c59335a6c636e4e706232343d222c2276616c7565223a224d533477227d5d', '\x7031', true, 5, 'the handler is broken', '2027-01-02 20:11:03.524065+00', '2027-01-02 20:11:03.524065+00', NULL, 2, 2, '2027-01-02 20:11:03.246+00', NULL, NULL, 1, 0, 1798920663046350, 0);
INSERT INTO public.millrace_parked OVERRIDING SYSTEM VALUE VALUES (3, '\xe36f19f37261fd42eda5881666c80a1416d077a8a69cac350fe730be8ff5b520', '\xa84061d1ef10042884010ccd5c5d3324fe5f5746998e4e8b25dd9304128bf5b3', 'ledger', 'loans', 'p2', '\x7032', '\x7061726b6564', '\x5b7b226e616d65223a225932566663323931636d4e6c222c2276616c7565223a22624756755a476c755a773d3d227d2c7b226e616d65223a225932566664476c745a513d3d222c2276616c7565223a224d6a41794e7930774d5330774d6c51794d446f784d546f774d7934774e4459304d7a5661227d2c7b226e616d65223a225932566662576c7362484a685932567762334e7064476c7662673d3d222c2276616c7565223a224d673d3d227d2c7b226e616d65223a2262576c7362484a685932566662334a6b5a58493d222c2276616c7565223a225a54426c4e7a457a5a446b324e4441324e4451774e54686a4d6a45304e4445354f5441345a474e68595759754d6a67754d6934784c6a45334f5467354d6a41324e6a4d774e4459304e6a41754d43347a5a4759305a444d784e413d3d227d2c7b226e616d65223a22593256666333426c59335a6c636e4e706232343d222c2276616c7565223a224d533477227d2c7b226e616d65223a22593256666157513d222c2276616c7565223a226344493d227d2c7b226e616d65223a225932566664486c775a513d3d222c2276616c7565223a2251326868626d646c5a413d3d227d5d', '\x7032', false, 0, NULL, '2027-01-02 20:11:03.529008+00', NULL, NULL, 2, 3, '2027-01-02 20:11:03.246+00', NULL, NULL, 2, 1, 1798920663046460, 0);


--
-- Data for Name: millrace_positions; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_positions VALUES ('auditor', 'balances', 0, 'ba5021c80dfb37509958f6569d39cee3', 20, 14, 2, '2027-01-02 20:11:03.029626+00', NULL, 0, 20, 3562539181, 2);
INSERT INTO public.millrace_positions VALUES ('auditor', 'balances', 1, 'ba5021c80dfb37509958f6569d39cee3', 1, 0, 1, '2027-01-02 20:11:03.029626+00', NULL, 0, 1, 1465437638, 1);
INSERT INTO public.millrace_positions VALUES ('auditor', 'balances', 2, 'ba5021c80dfb37509958f6569d39cee3', 3, 0, 1, '2027-01-02 20:11:03.029626+00', NULL, 0, 3, 2775241071, 1);
INSERT INTO public.millrace_positions VALUES ('auditor', 'balances', 3, 'ba5021c80dfb37509958f6569d39cee3', 2, 0, 1, '2027-01-02 20:11:03.029626+00', NULL, 0, 2, 2659011760, 1);
INSERT INTO public.millrace_positions VALUES ('ledger', 'loans', 0, '7f7f5bc1d46dfc5b7101f596d5c0d866', 0, 0, 1, '2027-01-02 20:11:03.314575+00', NULL, 0, 0, 0, 1);
INSERT INTO public.millrace_positions VALUES ('ledger', 'loans', 1, '7f7f5bc1d46dfc5b7101f596d5c0d866', 0, 0, 1, '2027-01-02 20:11:03.317817+00', NULL, 0, 0, 0, 1);
INSERT INTO public.millrace_positions VALUES ('ledger', 'loans', 3, '7f7f5bc1d46dfc5b7101f596d5c0d866', 0, 0, 1, '2027-01-02 20:11:03.328192+00', NULL, 0, 0, 0, 1);
INSERT INTO public.millrace_positions VALUES ('ledger', 'loans', 2, '7f7f5bc1d46dfc5b7101f596d5c0d866', 4, 4, 1, '2027-01-02 20:11:03.695001+00', NULL, 0, 4, 295865003, 1);


--
-- Data for Name: millrace_replicas; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: millrace_requests; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_requests VALUES ('\x19732980d68fbd00358a0a4d98246c960400b87e4fa2a2e155db98be2b42ed6c', '\x7be3d7d598d70903342052533027c571781689c1e73822a1d90963b48806328a', '2126-12-09 20:11:03.743244+00', '\x7b22737461747573223a3230312c2268656164657273223a7b224c6f636174696f6e223a5b222f6c6f616e732f31225d7d2c22626f6479223a225932467362434178222c22757073747265616d223a7b2268617368223a223072666443664754387a73326c694e7a4941414c776541714e4e3153434f3837374e5a61656b552b3459453d227d7d');


--
-- Data for Name: millrace_runs; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_runs OVERRIDING SYSTEM VALUE VALUES (1, '01a2d806-f008-7016-8953-1f674e4f2cfc', 'import', NULL, '2027-01-02 20:11:03.0713+00', '2027-01-02 20:11:03.0713+00', 1, '2027-01-02 20:11:03.0713+00', 0, 0, NULL, NULL, NULL, NULL, '{}', '["i1","i2","i3","i4"]', '2', 0, NULL, NULL, 0, NULL, NULL);
INSERT INTO public.millrace_runs OVERRIDING SYSTEM VALUE VALUES (2, '01a2d806-f2fd-752a-8068-79a8be4372d8', 'charge', NULL, '2027-01-02 20:11:03.8378+00', '2027-01-02 20:11:03.8378+00', NULL, NULL, 1, 0, NULL, '2027-01-02 20:11:04.106168+00', 'failed', 'declined', '{}', '"order-1"', NULL, 0, NULL, '2027-01-02 20:11:04.706534+00', 1, 'not now', NULL);


--
-- Data for Name: millrace_schedules; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_schedules VALUES ('sync', '@every 1h', '2020-01-01 00:00:00+00', NULL, '2027-01-02 20:11:05.126363+00');


--
-- Data for Name: millrace_services; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_services VALUES ('lending', '2027-01-02 20:11:03.406339+00');


--
-- Data for Name: millrace_skips; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: millrace_starts; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: millrace_subscriptions; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_subscriptions VALUES ('auditor', 'balances', 'auditor:balances', NULL, '', 12, '2027-01-02 20:11:01.764+00', false, '2027-01-02 20:11:01.850681+00', '', NULL, '2027-01-02 20:11:02.644175+00', '2027-01-02 20:11:01.735981+00', false);
INSERT INTO public.millrace_subscriptions VALUES ('ledger', 'loans', 'ledger:loans', NULL, '', 4, '2027-01-02 20:11:03.246+00', false, '2027-01-02 20:11:03.336976+00', '', NULL, '2027-01-02 20:11:03.294309+00', '2027-01-02 20:11:03.240479+00', false);
INSERT INTO public.millrace_subscriptions VALUES ('reminder', 'reminders', 'reminder:reminders', '2027-01-02 20:11:04.151166+00', '', 0, NULL, true, '2027-01-02 20:11:04.125306+00', '', NULL, '2027-01-02 20:11:04.09986+00', '2027-01-02 20:11:03.99881+00', false);


--
-- Data for Name: millrace_topics; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_topics VALUES ('balances', '{"topic_id":"ba5021c80dfb37509958f6569d39cee3","boundaries":[{"from_lane":0,"partitions":1},{"from_lane":16,"partitions":4}]}');
INSERT INTO public.millrace_topics VALUES ('loans', '{"topic_id":"7f7f5bc1d46dfc5b7101f596d5c0d866","boundaries":[{"from_lane":0,"partitions":4}]}');


--
-- Data for Name: millrace_tries; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: millrace_warnings; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Name: millrace_delayed_seq_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.millrace_delayed_seq_seq', 3, true);


--
-- Name: millrace_migrations_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.millrace_migrations_id_seq', 10, true);


--
-- Name: millrace_outbox_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.millrace_outbox_seq', 34, true);


--
-- Name: millrace_parked_seq_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.millrace_parked_seq_seq', 3, true);


--
-- Name: millrace_runs_seq_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.millrace_runs_seq_seq', 2, true);


--
-- Name: millrace_aggregates millrace_aggregates_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_aggregates
    ADD CONSTRAINT millrace_aggregates_pkey PRIMARY KEY (topic, aggregate_key);


--
-- Name: millrace_requests millrace_build_is_too_old; Type: CHECK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE public.millrace_requests
    ADD CONSTRAINT millrace_build_is_too_old CHECK ((POSITION(('\x22757073747265616d223a'::bytea) IN (answer)) > 0)) NOT VALID;


--
-- Name: millrace_compatibility millrace_compatibility_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_compatibility
    ADD CONSTRAINT millrace_compatibility_pkey PRIMARY KEY (version);


--
-- Name: millrace_delayed millrace_delayed_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_delayed
    ADD CONSTRAINT millrace_delayed_pkey PRIMARY KEY (seq);


--
-- Name: millrace_identity millrace_identity_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_identity
    ADD CONSTRAINT millrace_identity_pkey PRIMARY KEY (only_row);


--
-- Name: millrace_inbox millrace_inbox_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_inbox
    ADD CONSTRAINT millrace_inbox_pkey PRIMARY KEY (event_hash);


--
-- Name: millrace_marks millrace_marks_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_marks
    ADD CONSTRAINT millrace_marks_pkey PRIMARY KEY (aggregate_hash);


--
-- Name: millrace_migrations millrace_migrations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_migrations
    ADD CONSTRAINT millrace_migrations_pkey PRIMARY KEY (id);


--
-- Name: millrace_outbox millrace_outbox_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_outbox
    ADD CONSTRAINT millrace_outbox_pkey PRIMARY KEY (seq);


--
-- Name: millrace_parked millrace_parked_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_parked
    ADD CONSTRAINT millrace_parked_pkey PRIMARY KEY (seq);


--
-- Name: millrace_positions millrace_positions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_positions
    ADD CONSTRAINT millrace_positions_pkey PRIMARY KEY (consumer, topic, partition_id);


--
-- Name: millrace_replicas millrace_replicas_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_replicas
    ADD CONSTRAINT millrace_replicas_pkey PRIMARY KEY (consumer, topic, replica);


--
-- Name: millrace_requests millrace_requests_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_requests
    ADD CONSTRAINT millrace_requests_pkey PRIMARY KEY (key_hash);


--
-- Name: millrace_runs millrace_runs_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_runs
    ADD CONSTRAINT millrace_runs_id_key UNIQUE (id);


--
-- Name: millrace_runs millrace_runs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_runs
    ADD CONSTRAINT millrace_runs_pkey PRIMARY KEY (seq);


--
-- Name: millrace_schedules millrace_schedules_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_schedules
    ADD CONSTRAINT millrace_schedules_pkey PRIMARY KEY (name);


--
-- Name: millrace_services millrace_services_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_services
    ADD CONSTRAINT millrace_services_pkey PRIMARY KEY (name);


--
-- Name: millrace_skips millrace_skips_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_skips
    ADD CONSTRAINT millrace_skips_pkey PRIMARY KEY (lane, "position");


--
-- Name: millrace_starts millrace_starts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_starts
    ADD CONSTRAINT millrace_starts_pkey PRIMARY KEY (consumer, topic);


--
-- Name: millrace_subscriptions millrace_subscriptions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_subscriptions
    ADD CONSTRAINT millrace_subscriptions_pkey PRIMARY KEY (consumer, topic);


--
-- Name: millrace_topics millrace_topics_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_topics
    ADD CONSTRAINT millrace_topics_pkey PRIMARY KEY (topic);


--
-- Name: millrace_tries millrace_tries_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_tries
    ADD CONSTRAINT millrace_tries_pkey PRIMARY KEY (event_hash);


--
-- Name: millrace_warnings millrace_warnings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_warnings
    ADD CONSTRAINT millrace_warnings_pkey PRIMARY KEY (kind, consumer, topic, other_service, loop_name);


--
-- Name: millrace_delayed_due; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX millrace_delayed_due ON public.millrace_delayed USING btree (due_at, seq);


--
-- Name: millrace_delayed_id; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX millrace_delayed_id ON public.millrace_delayed USING btree (id, topic);


--
-- Name: millrace_inbox_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX millrace_inbox_age ON public.millrace_inbox USING btree (received_at);


--
-- Name: millrace_marks_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX millrace_marks_age ON public.millrace_marks USING btree (busy_until);


--
-- Name: millrace_migrations_version; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX millrace_migrations_version ON public.millrace_migrations USING btree (version_id);


--
-- Name: millrace_outbox_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX millrace_outbox_age ON public.millrace_outbox USING btree (COALESCE(sent_at, skipped_at), COALESCE(replayed_at, created_at));


--
-- Name: millrace_outbox_blocked; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX millrace_outbox_blocked ON public.millrace_outbox USING btree (seq) WHERE ((attempts > 0) AND (sent_at IS NULL) AND (skipped_at IS NULL));


--
-- Name: millrace_outbox_pending; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX millrace_outbox_pending ON public.millrace_outbox USING btree (lane, "position") WHERE ((sent_at IS NULL) AND (skipped_at IS NULL));


--
-- Name: millrace_outbox_replayed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX millrace_outbox_replayed ON public.millrace_outbox USING btree (lane) WHERE ((replayed_at IS NOT NULL) AND (num_nonnulls(sent_at, skipped_at) = 0));


--
-- Name: millrace_parked_event; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX millrace_parked_event ON public.millrace_parked USING btree (event_hash) WHERE (skipped_at IS NULL);


--
-- Name: millrace_parked_heads; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX millrace_parked_heads ON public.millrace_parked USING btree (consumer, topic, tried_at NULLS FIRST) WHERE is_head;


--
-- Name: millrace_parked_held; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX millrace_parked_held ON public.millrace_parked USING btree (aggregate_hash, is_head, stamp_position) WHERE (hold IS NOT NULL);


--
-- Name: millrace_parked_queue; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX millrace_parked_queue ON public.millrace_parked USING btree (aggregate_hash, seq) WHERE (skipped_at IS NULL);


--
-- Name: millrace_parked_untried; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX millrace_parked_untried ON public.millrace_parked USING btree (consumer, topic, seq) WHERE (is_head AND (tried_at IS NULL));


--
-- Name: millrace_requests_expiry; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX millrace_requests_expiry ON public.millrace_requests USING btree (expires_at);


--
-- Name: millrace_runs_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX millrace_runs_age ON public.millrace_runs USING btree (finished_at) WHERE (finished_at IS NOT NULL);


--
-- Name: millrace_runs_deferred; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX millrace_runs_deferred ON public.millrace_runs USING btree (deferred_at) WHERE ((deferred_at IS NOT NULL) AND (finished_at IS NULL));


--
-- Name: millrace_runs_due; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX millrace_runs_due ON public.millrace_runs USING btree (kind, due_at) WHERE (outcome IS NULL);


--
-- Name: millrace_runs_failed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX millrace_runs_failed ON public.millrace_runs USING btree (seq) WHERE (outcome = 'failed'::text);


--
-- Name: millrace_runs_hooks; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX millrace_runs_hooks ON public.millrace_runs USING btree (kind, hook_due_at) WHERE ((outcome = 'failed'::text) AND (hook_due_at IS NOT NULL) AND (cancelled_at IS NULL));


--
-- Name: millrace_runs_unique; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX millrace_runs_unique ON public.millrace_runs USING btree (unique_key, kind) WHERE ((finished_at IS NULL) AND (unique_key IS NOT NULL));


--
-- Name: millrace_outbox millrace_admit_event; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER millrace_admit_event BEFORE INSERT ON public.millrace_outbox FOR EACH ROW EXECUTE FUNCTION public.millrace_admit_event();


--
-- Name: millrace_aggregates millrace_catch_up; Type: TRIGGER; Schema: public; Owner: -
--

CREATE CONSTRAINT TRIGGER millrace_catch_up AFTER UPDATE ON public.millrace_aggregates DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN (new.lagging) EXECUTE FUNCTION public.millrace_catch_up();


--
-- Name: millrace_parked millrace_key_parked; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER millrace_key_parked BEFORE INSERT ON public.millrace_parked FOR EACH ROW EXECUTE FUNCTION public.millrace_key_parked();


--
-- Name: millrace_outbox millrace_note_skip; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER millrace_note_skip AFTER UPDATE OF skipped_at ON public.millrace_outbox FOR EACH ROW WHEN (((new.skipped_at IS NOT NULL) AND (new.sent_at IS NULL) AND (new."position" > 0))) EXECUTE FUNCTION public.millrace_note_skip();


--
-- Name: FUNCTION millrace_admit_event(); Type: ACL; Schema: public; Owner: -
--

REVOKE ALL ON FUNCTION public.millrace_admit_event() FROM PUBLIC;


--
-- Name: FUNCTION millrace_catch_up(); Type: ACL; Schema: public; Owner: -
--

REVOKE ALL ON FUNCTION public.millrace_catch_up() FROM PUBLIC;


--
-- Name: FUNCTION millrace_note_skip(); Type: ACL; Schema: public; Owner: -
--

REVOKE ALL ON FUNCTION public.millrace_note_skip() FROM PUBLIC;


--
-- PostgreSQL database dump complete
--


