-- Amounts are decimal text, because SQLite would turn a NUMERIC into a float.
CREATE TABLE applications (
    id             TEXT PRIMARY KEY,
    applicant      TEXT NOT NULL,
    amount         TEXT NOT NULL,
    property_value TEXT NOT NULL,
    monthly_income TEXT NOT NULL,
    years          INTEGER NOT NULL,
    status         TEXT NOT NULL,
    steps          INTEGER NOT NULL DEFAULT 0 -- the length of its timeline
);

CREATE TABLE timeline (
    application_id TEXT NOT NULL REFERENCES applications (id),
    step           INTEGER NOT NULL,
    type           TEXT NOT NULL,
    at             TEXT NOT NULL, -- RFC 3339
    data           TEXT NOT NULL, -- the event, as JSON
    PRIMARY KEY (application_id, step)
);
