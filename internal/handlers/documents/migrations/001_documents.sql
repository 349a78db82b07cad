-- One row for each loan whose documents have been started.
CREATE TABLE folders (application_id TEXT PRIMARY KEY);

CREATE TABLE documents (
    application_id TEXT NOT NULL REFERENCES folders (application_id),
    name           TEXT NOT NULL,
    content_type   TEXT NOT NULL,
    content        TEXT NOT NULL,
    PRIMARY KEY (application_id, name)
);
