CREATE TABLE loans (
    id     text PRIMARY KEY,
    cents  bigint NOT NULL,
    closed boolean NOT NULL DEFAULT false
);

CREATE TABLE instalments (
    loan_id   text NOT NULL REFERENCES loans,
    month     integer NOT NULL,
    cents     bigint NOT NULL,
    cancelled boolean NOT NULL DEFAULT false,
    PRIMARY KEY (loan_id, month)
);

CREATE TABLE entries (
    loan_id text NOT NULL,
    account text NOT NULL,
    cents   bigint NOT NULL
);
