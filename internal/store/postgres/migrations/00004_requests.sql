-- +goose Up
SELECT pg_advisory_xact_lock(hashtext('millrace_migrations'));

CREATE TABLE millrace_requests (
    -- Of the caller and its key, since the caller's name may be a credential.
    key_hash     bytea PRIMARY KEY,
    request_hash bytea NOT NULL,
    expires_at   timestamptz NOT NULL,
    -- Null only inside the request's own transaction.
    answer       bytea
) WITH (fillfactor = 80, autovacuum_vacuum_scale_factor = 0.02, vacuum_truncate = off);

CREATE INDEX millrace_requests_expiry ON millrace_requests (expires_at);
