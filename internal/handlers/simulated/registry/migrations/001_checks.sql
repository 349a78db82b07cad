CREATE TABLE checks (
    idempotency_key TEXT UNIQUE,
    application_id  TEXT NOT NULL,
    known           BOOLEAN NOT NULL
);

CREATE TABLE faults (flaky BOOLEAN NOT NULL);
INSERT INTO faults (flaky) VALUES (FALSE);
