-- A failover or a restore of files starts a server, a copy from a template is another database, and a dump
-- writes every row anew. Nothing else ever writes the identity's row.
SELECT concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()),
    (SELECT oid FROM pg_database WHERE datname = current_database()), tableoid, xmin)
FROM millrace_identity
