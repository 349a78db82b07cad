-- +goose Up
SELECT pg_advisory_xact_lock(hashtext('millrace_migrations'));

-- While this waits for one table, a running build waits for the others. So it gives way, and is tried again.
SET LOCAL lock_timeout = '500ms';

INSERT INTO millrace_compatibility (version, oldest_build) VALUES (9, 5);

ALTER TABLE millrace_positions
    -- Where the subscription began to read this log.
    ADD COLUMN first_offset bigint NOT NULL DEFAULT 0,
    -- The fingerprint of the last record before next_offset: the offset that follows it, or 0, and its checksum.
    ADD COLUMN last_end bigint NOT NULL DEFAULT 0,
    ADD COLUMN last_sum bigint NOT NULL DEFAULT 0,
    -- The owner that keeps the fingerprint up. A build of schema 5 takes a new epoch, and leaves this behind.
    ADD COLUMN last_epoch bigint NOT NULL DEFAULT 0;

ALTER TABLE millrace_subscriptions ADD COLUMN allows_gaps boolean NOT NULL DEFAULT false;

-- Whether its last error holds, and whether it reaches no broker. A build of schema 5 says neither.
ALTER TABLE millrace_replicas ADD COLUMN failing boolean, ADD COLUMN cut_off boolean;

-- How many events may share the next batch of one that may have killed a process. With 0 it is any number.
ALTER TABLE millrace_tries ADD COLUMN company integer NOT NULL DEFAULT 0;
