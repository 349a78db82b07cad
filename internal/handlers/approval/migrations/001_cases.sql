-- A case is decided by the transaction that fills its second column.
CREATE TABLE cases (
    application_id TEXT PRIMARY KEY,
    identity       TEXT, -- JSON, or null until it has arrived
    risk           TEXT
);
