-- PostgreSQL waits for a synchronous standby only at the commit of a transaction that has written.
SELECT current_setting('synchronous_standby_names') <> '' AND pg_current_xact_id_if_assigned() IS NULL
    AND current_setting('transaction_read_only') = 'off'
