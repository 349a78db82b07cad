-- +goose Up
CREATE TABLE millrace_requests (
    -- Of the caller and its key, since the caller's name may be a credential.
    key_hash     BLOB PRIMARY KEY NOT NULL,
    request_hash BLOB NOT NULL,
    expires_at   TEXT NOT NULL,
    -- Null only inside the request's own transaction.
    answer       BLOB
);

CREATE INDEX millrace_requests_expiry ON millrace_requests (expires_at);
