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
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET search_path TO 'public', 'pg_temp'
    AS $$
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


--
-- Name: millrace_admit_delivery(bytea, bytea, text, text, text, bigint, bytea); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.millrace_admit_delivery(event bytea, aggregate bytea, of_consumer text, of_topic text, id text, idle_ms bigint, of_key bytea) RETURNS boolean
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET search_path TO 'public', 'pg_temp'
    AS $$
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
-- Name: millrace_enter_inbox(bytea, bytea, text, text, text, bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.millrace_enter_inbox(event bytea, aggregate bytea, of_consumer text, of_topic text, id text, idle_ms bigint) RETURNS boolean
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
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


--
-- Name: millrace_last_position(text, text); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.millrace_last_position(of_topic text, of_key text, OUT lane bigint, OUT last bigint) RETURNS record
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    AS $$
BEGIN
    SELECT a.lane, greatest(a.position, (
        SELECT o.position FROM millrace_outbox o
        WHERE o.lane = a.lane AND o.sent_at IS NULL AND o.skipped_at IS NULL
        ORDER BY o.position DESC LIMIT 1))
    INTO lane, last
    FROM millrace_aggregates a WHERE a.topic = of_topic AND a.aggregate_key = of_key;
END $$;


--
-- Name: millrace_lock_aggregate(bytea, bigint); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.millrace_lock_aggregate(aggregate bytea, idle_ms bigint) RETURNS text
    LANGUAGE sql
    AS $$
    SELECT set_config('idle_in_transaction_session_timeout', idle_ms::text, true)
        || pg_advisory_xact_lock(hashtextextended(encode(aggregate, 'hex'), 'millrace_inbox'::regclass::oid::bigint))::text
$$;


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
    lagging boolean DEFAULT false NOT NULL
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
    error_class text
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
    record_time timestamp with time zone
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
    replaced_at timestamp with time zone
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
    seen_at timestamp with time zone NOT NULL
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
    seen_at timestamp with time zone NOT NULL
)
WITH (fillfactor='50', vacuum_truncate=off);


--
-- Name: millrace_tries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.millrace_tries (
    event_hash bytea NOT NULL,
    tries integer NOT NULL,
    noted_at timestamp with time zone NOT NULL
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

INSERT INTO public.effects VALUES (0, 'imported', 'i1');
INSERT INTO public.effects VALUES (1, 'imported', 'i2');
INSERT INTO public.effects VALUES (0, 'sent', 's1');
INSERT INTO public.effects VALUES (1, 'sent', 's2');
INSERT INTO public.effects VALUES (0, 'a', 'loan');


--
-- Data for Name: millrace_aggregates; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_aggregates VALUES ('loans', 'parked', 1, 3, false);
INSERT INTO public.millrace_aggregates VALUES ('loans', 'sent', 3, 3, false);
INSERT INTO public.millrace_aggregates VALUES ('loans', 'a', 7, 1, false);


--
-- Data for Name: millrace_compatibility; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_compatibility VALUES (5, 4);


--
-- Data for Name: millrace_delayed; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_delayed OVERRIDING SYSTEM VALUE VALUES (1, 'd2', 'reminders', 'reminded', 'Due', '{}', '\x6432', '2026-12-29 10:38:12.832896+00', '2026-12-29 10:38:13.833+00');
INSERT INTO public.millrace_delayed OVERRIDING SYSTEM VALUE VALUES (2, 'distant', 'reminders', 'reminded', 'Due', '{}', '\x64697374616e74', '2026-12-29 10:38:12.833681+00', '2126-12-05 10:38:12.834+00');
INSERT INTO public.millrace_delayed OVERRIDING SYSTEM VALUE VALUES (3, 'd1', 'reminders', 'reminded', 'Due', '{}', '\x6431', '2026-12-29 10:38:12.83401+00', '2026-12-29 10:38:12.835+00');


--
-- Data for Name: millrace_identity; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_identity VALUES (true, 'd84b93fa30204a5eb56ef4c93a3dbc00');


--
-- Data for Name: millrace_inbox; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_inbox VALUES ('\xfa54c4774ae36de97f160bf6f6b59a91d2203e90a8cec9307ed1929622b9f950', 'ledger', 'loans', 'p1', '2026-12-29 10:38:12.502895+00', false, '\xbbe7d3d2e328e1f6');
INSERT INTO public.millrace_inbox VALUES ('\xe36f19f37261fd42eda5881666c80a1416d077a8a69cac350fe730be8ff5b520', 'ledger', 'loans', 'p2', '2026-12-29 10:38:12.50922+00', false, '\xbbe7d3d2e328e1f6');
INSERT INTO public.millrace_inbox VALUES ('\x5ef111243602bf81d85c94492123bfed7f42f1eaf99c24aacd94c08377be7e38', 'ledger', 'loans', 's1', '2026-12-29 10:38:12.510929+00', false, '\x7afbb3347fb7252e');
INSERT INTO public.millrace_inbox VALUES ('\xf882aaf51bccb1f70b6d14725bc310572b47bf3e65cc7ca2b8eb828f87255c20', 'ledger', 'loans', 's2', '2026-12-29 10:38:12.513145+00', false, '\x7afbb3347fb7252e');


--
-- Data for Name: millrace_migrations; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_migrations VALUES (1, 0, true, '2026-12-29 10:38:11.943401');
INSERT INTO public.millrace_migrations VALUES (2, 1, true, '2026-12-29 10:38:11.948849');
INSERT INTO public.millrace_migrations VALUES (3, 2, true, '2026-12-29 10:38:11.975746');
INSERT INTO public.millrace_migrations VALUES (4, 3, true, '2026-12-29 10:38:11.984366');
INSERT INTO public.millrace_migrations VALUES (5, 4, true, '2026-12-29 10:38:11.991567');
INSERT INTO public.millrace_migrations VALUES (6, 5, true, '2026-12-29 10:38:11.997125');


--
-- Data for Name: millrace_outbox; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_outbox VALUES (3, 3, 1, '2026-12-29 10:38:12.390797+00', 8, 0, 's1', 'loans', 'sent', 'Changed', '{}', '\x7331', '2026-12-29 10:38:12.432248+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.millrace_outbox VALUES (4, 3, 2, '2026-12-29 10:38:12.390846+00', 8, 0, 's2', 'loans', 'sent', 'Changed', '{}', '\x7332', '2026-12-29 10:38:12.432248+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.millrace_outbox VALUES (1, 1, 1, '2026-12-29 10:38:12.389274+00', 10, 0, 'p1', 'loans', 'parked', 'Changed', '{}', '\x7031', '2026-12-29 10:38:12.432479+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.millrace_outbox VALUES (2, 1, 2, '2026-12-29 10:38:12.390687+00', 10, 0, 'p2', 'loans', 'parked', 'Changed', '{}', '\x7032', '2026-12-29 10:38:12.432479+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.millrace_outbox VALUES (5, 1, 3, '2026-12-29 10:38:12.638623+00', 10, 0, 'p3', 'loans', 'parked', 'Changed', '{}', '\x7033', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.millrace_outbox VALUES (6, 3, 3, '2026-12-29 10:38:12.639836+00', 8, 0, 's3', 'loans', 'sent', 'Changed', '{}', '\x7333', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.millrace_outbox VALUES (7, 7, 1, '2026-12-29 10:38:12.645965+00', 28, 0, '01a2c161-0ca5-7aac-b4fc-1dba8ff2d229', 'loans', 'a', 'Changed', '{"correlation_id": "k"}', '\x6c6f616e', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);


--
-- Data for Name: millrace_parked; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_parked OVERRIDING SYSTEM VALUE VALUES (1, '\xfa54c4774ae36de97f160bf6f6b59a91d2203e90a8cec9307ed1929622b9f950', '\xa84061d1ef10042884010ccd5c5d3324fe5f5746998e4e8b25dd9304128bf5b3', 'ledger', 'loans', 'p1', '\x7031', '\x7061726b6564', '\x5b7b226e616d65223a225932566662576c7362484a685932567762334e7064476c7662673d3d222c2276616c7565223a224d513d3d227d2c7b226e616d65223a22593256666333426c59335a6c636e4e706232343d222c2276616c7565223a224d533477227d2c7b226e616d65223a22593256666157513d222c2276616c7565223a226344453d227d2c7b226e616d65223a225932566664486c775a513d3d222c2276616c7565223a2251326868626d646c5a413d3d227d2c7b226e616d65223a225932566663323931636d4e6c222c2276616c7565223a22624756755a476c755a773d3d227d2c7b226e616d65223a225932566664476c745a513d3d222c2276616c7565223a224d6a41794e6930784d6930794f5651784d446f7a4f446f784d69347a4f446b794e7a5261227d5d', '\x7031', true, 5, 'the handler is broken', '2026-12-29 10:38:12.504007+00', '2026-12-29 10:38:12.504007+00', NULL, 2, 0, '2026-12-29 10:38:12.431+00');
INSERT INTO public.millrace_parked OVERRIDING SYSTEM VALUE VALUES (2, '\xe36f19f37261fd42eda5881666c80a1416d077a8a69cac350fe730be8ff5b520', '\xa84061d1ef10042884010ccd5c5d3324fe5f5746998e4e8b25dd9304128bf5b3', 'ledger', 'loans', 'p2', '\x7032', '\x7061726b6564', '\x5b7b226e616d65223a225932566664476c745a513d3d222c2276616c7565223a224d6a41794e6930784d6930794f5651784d446f7a4f446f784d69347a4f5441324f446461227d2c7b226e616d65223a225932566662576c7362484a685932567762334e7064476c7662673d3d222c2276616c7565223a224d673d3d227d2c7b226e616d65223a22593256666333426c59335a6c636e4e706232343d222c2276616c7565223a224d533477227d2c7b226e616d65223a22593256666157513d222c2276616c7565223a226344493d227d2c7b226e616d65223a225932566664486c775a513d3d222c2276616c7565223a2251326868626d646c5a413d3d227d2c7b226e616d65223a225932566663323931636d4e6c222c2276616c7565223a22624756755a476c755a773d3d227d5d', '\x7032', false, 0, NULL, '2026-12-29 10:38:12.510098+00', NULL, NULL, 2, 1, '2026-12-29 10:38:12.431+00');


--
-- Data for Name: millrace_positions; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_positions VALUES ('ledger', 'loans', 1, '484bf9b17d7fa0349c9b3ce6d45339aa', 0, 0, 1, '2026-12-29 10:38:12.633731+00', NULL);
INSERT INTO public.millrace_positions VALUES ('ledger', 'loans', 2, '484bf9b17d7fa0349c9b3ce6d45339aa', 4, 0, 1, '2026-12-29 10:38:12.633731+00', NULL);
INSERT INTO public.millrace_positions VALUES ('ledger', 'loans', 3, '484bf9b17d7fa0349c9b3ce6d45339aa', 0, 0, 1, '2026-12-29 10:38:12.633731+00', NULL);
INSERT INTO public.millrace_positions VALUES ('ledger', 'loans', 0, '484bf9b17d7fa0349c9b3ce6d45339aa', 0, 0, 1, '2026-12-29 10:38:12.633731+00', NULL);
INSERT INTO public.millrace_positions VALUES ('reminder', 'reminders', 0, 'dd7a79de46660bf3e8426216757ab07f', 0, 0, 1, '2026-12-29 10:38:12.813586+00', NULL);


--
-- Data for Name: millrace_replicas; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: millrace_requests; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_requests VALUES ('\x19732980d68fbd00358a0a4d98246c960400b87e4fa2a2e155db98be2b42ed6c', '\x7be3d7d598d70903342052533027c571781689c1e73822a1d90963b48806328a', '2126-12-05 10:38:12.643506+00', '\x7b22737461747573223a3230312c2268656164657273223a7b224c6f636174696f6e223a5b222f6c6f616e732f31225d7d2c22626f6479223a225932467362434178222c22757073747265616d223a7b2268617368223a223072666443664754387a73326c694e7a4941414c776541714e4e3153434f3837374e5a61656b552b3459453d227d7d');


--
-- Data for Name: millrace_runs; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_runs OVERRIDING SYSTEM VALUE VALUES (1, '01a2c161-0ba8-7887-9c02-ed34262d35d2', 'import', NULL, '2026-12-29 10:38:12.394391+00', '2026-12-29 10:38:12.394391+00', 1, '2026-12-29 10:38:12.394391+00', 0, 0, NULL, NULL, NULL, NULL, '{}', '["i1","i2","i3","i4"]', '2', 0, NULL, NULL, 0, NULL, NULL);
INSERT INTO public.millrace_runs OVERRIDING SYSTEM VALUE VALUES (2, '01a2c161-0cce-73d3-bea5-e92a4e7a99dc', 'charge', NULL, '2026-12-29 10:38:12.690101+00', '2026-12-29 10:38:12.690101+00', NULL, NULL, 1, 0, NULL, '2026-12-29 10:38:12.805487+00', 'failed', 'declined', '{}', '"order-1"', NULL, 0, NULL, '2026-12-29 10:38:13.552963+00', 1, 'not now', NULL);


--
-- Data for Name: millrace_schedules; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_schedules VALUES ('sync', '@every 1h', '2020-01-01 00:00:00+00', NULL, '2026-12-29 10:38:14.418728+00');


--
-- Data for Name: millrace_services; Type: TABLE DATA; Schema: public; Owner: -
--



--
-- Data for Name: millrace_subscriptions; Type: TABLE DATA; Schema: public; Owner: -
--

INSERT INTO public.millrace_subscriptions VALUES ('ledger', 'loans', 'ledger:loans', NULL, '', 0, NULL, true, '2026-12-29 10:38:12.417511+00', '', NULL, '2026-12-29 10:38:12.426184+00');
INSERT INTO public.millrace_subscriptions VALUES ('reminder', 'reminders', 'reminder:reminders', '2026-12-29 10:38:12.831863+00', '', 0, NULL, true, '2026-12-29 10:38:12.799081+00', '', NULL, '2026-12-29 10:38:12.789865+00');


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

SELECT pg_catalog.setval('public.millrace_migrations_id_seq', 6, true);


--
-- Name: millrace_outbox_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.millrace_outbox_seq', 7, true);


--
-- Name: millrace_parked_seq_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.millrace_parked_seq_seq', 2, true);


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
-- Name: millrace_subscriptions millrace_subscriptions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.millrace_subscriptions
    ADD CONSTRAINT millrace_subscriptions_pkey PRIMARY KEY (consumer, topic);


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
-- Name: FUNCTION millrace_admit_event(); Type: ACL; Schema: public; Owner: -
--

REVOKE ALL ON FUNCTION public.millrace_admit_event() FROM PUBLIC;


--
-- Name: FUNCTION millrace_catch_up(); Type: ACL; Schema: public; Owner: -
--

REVOKE ALL ON FUNCTION public.millrace_catch_up() FROM PUBLIC;


--
-- PostgreSQL database dump complete
--


