-- Each row keeps the rules that it was decided by, since the configuration can change.
-- Decimals are text, because SQLite would turn a NUMERIC into a float.
CREATE TABLE assessments (
    application_id        TEXT PRIMARY KEY,
    acceptable            BOOLEAN NOT NULL,
    monthly_payment       TEXT NOT NULL,
    rate                  TEXT NOT NULL,
    max_loan_to_value     TEXT NOT NULL,
    max_payment_to_income TEXT NOT NULL
);
