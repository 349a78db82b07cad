-- +goose Up
INSERT INTO millrace_compatibility (version, oldest_build) VALUES (6, 5);

-- Builds of schema 4 told a failure's class by its first words. The index millrace_outbox_blocked has just these rows.
UPDATE millrace_outbox SET error_class = CASE WHEN last_error LIKE 'the topic%' THEN 'topic' ELSE 'refused' END
WHERE attempts > 0 AND sent_at IS NULL AND skipped_at IS NULL AND error_class IS NULL
    AND (last_error LIKE 'the topic is unusable%' OR last_error LIKE 'refused even when sent alone%');

-- Such a build checks the version only at its start, and would not recognise all that later ones
-- handle and answer. So one that still runs must fail to enter the inbox, and to record an answer.
-- +goose StatementBegin
CREATE TRIGGER millrace_inbox_refuses_schema_4 BEFORE INSERT ON millrace_inbox WHEN NEW.is_alias IS NULL
BEGIN
    SELECT RAISE(ABORT, 'this build of Millrace is too old for the schema: deploy a newer one');
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER millrace_requests_refuse_schema_4 BEFORE UPDATE OF answer ON millrace_requests
WHEN instr(NEW.answer, CAST('"upstream":' AS BLOB)) = 0
BEGIN
    SELECT RAISE(ABORT, 'this build of Millrace is too old for the schema: deploy a newer one');
END;
-- +goose StatementEnd
