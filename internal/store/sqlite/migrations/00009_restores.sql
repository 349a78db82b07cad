-- +goose Up
INSERT INTO millrace_compatibility (version, oldest_build) VALUES (9, 5);

-- PostgreSQL's migration explains the columns.
ALTER TABLE millrace_positions ADD COLUMN first_offset INTEGER NOT NULL DEFAULT 0;
ALTER TABLE millrace_positions ADD COLUMN last_end INTEGER NOT NULL DEFAULT 0;
ALTER TABLE millrace_positions ADD COLUMN last_sum INTEGER NOT NULL DEFAULT 0;
ALTER TABLE millrace_positions ADD COLUMN last_epoch INTEGER NOT NULL DEFAULT 0;

ALTER TABLE millrace_subscriptions ADD COLUMN allows_gaps INTEGER NOT NULL DEFAULT false;
ALTER TABLE millrace_replicas ADD COLUMN failing INTEGER;
ALTER TABLE millrace_replicas ADD COLUMN cut_off INTEGER;

-- How many events may share the next batch of one that may have killed a process. With 0 it is any number.
ALTER TABLE millrace_tries ADD COLUMN company INTEGER NOT NULL DEFAULT 0;
