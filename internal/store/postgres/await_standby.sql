-- This gives the transaction an id and a record in the log, so its commit waits for the synchronous standby.
-- It locks nothing, and no reader of the log sees a message that was rolled back.
SAVEPOINT awaiting_standby;
SELECT pg_logical_emit_message(true, 'millrace', ''::text);
ROLLBACK TO awaiting_standby
