-- +goose Up
SELECT pg_advisory_xact_lock(hashtext('millrace_migrations'));

-- While this waits for one table, a running build waits for the others. So it gives way, and is tried again.
SET LOCAL lock_timeout = '500ms';

INSERT INTO millrace_compatibility (version, oldest_build) VALUES (6, 5);

-- Builds of schema 4 told a failure's class by its first words. The index millrace_outbox_blocked has just these rows.
UPDATE millrace_outbox SET error_class = CASE WHEN last_error LIKE 'the topic%' THEN 'topic' ELSE 'refused' END
WHERE attempts > 0 AND sent_at IS NULL AND skipped_at IS NULL AND error_class IS NULL
    AND (last_error LIKE 'the topic is unusable%' OR last_error LIKE 'refused even when sent alone%');

-- Such a build checks the version only at its start, and would not recognise all that later ones
-- handle and answer. So one that still runs must fail to enter the inbox, and to record an answer.
DROP FUNCTION millrace_enter_inbox;
ALTER TABLE millrace_requests ADD CONSTRAINT millrace_build_is_too_old
    CHECK (position('"upstream":'::bytea IN answer) > 0) NOT VALID;
