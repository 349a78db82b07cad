-- This row, and not a run, is the record that money is owed.
CREATE TABLE payouts (
    application_id  TEXT PRIMARY KEY,
    amount          TEXT, -- decimal; null until the account is open
    documents_ready BOOLEAN NOT NULL DEFAULT FALSE,
    bank_reference  TEXT -- null until the bank has confirmed the payment
);

CREATE INDEX payouts_unpaid ON payouts (application_id) WHERE bank_reference IS NULL;
