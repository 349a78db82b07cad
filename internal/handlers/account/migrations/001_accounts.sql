-- Decimals are text, because SQLite would turn a NUMERIC into a float.
CREATE TABLE accounts (
    id             TEXT PRIMARY KEY,
    application_id TEXT NOT NULL UNIQUE,
    holder         TEXT NOT NULL,
    principal      TEXT NOT NULL,
    rate           TEXT NOT NULL,
    years          INTEGER NOT NULL
);
