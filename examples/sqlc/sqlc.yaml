# After a change, run `sqlc generate` here. The code in db/ is committed, so building needs no sqlc.
version: "2"
sql:
  - engine: postgresql
    schema: schema.sql
    queries: queries.sql
    gen:
      go:
        package: db
        out: db
        sql_package: pgx/v5
