-- application_id is not unique: like a real bank, this one pays twice if it is asked twice.
CREATE TABLE payments (
    reference       TEXT PRIMARY KEY,
    idempotency_key TEXT UNIQUE,
    application_id  TEXT NOT NULL,
    amount          TEXT NOT NULL
);

CREATE TABLE faults (flaky BOOLEAN NOT NULL);
INSERT INTO faults (flaky) VALUES (FALSE);
