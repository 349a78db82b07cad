-- Rows from schema 4, whose is_alias is null, know a stranger's record by its id alone, and a hash cannot be migrated.
-- One that is older than both the log and the record's time, $4, was for another record. Nothing renews
-- such a row, or records that share only its id would keep it for ever.
SELECT true FROM millrace_inbox
WHERE event_hash = $1 AND is_alias IS NULL
    AND (received_at < $4 AND received_at <= (SELECT max(replaced_at) FROM millrace_positions WHERE consumer = $2 AND topic = $3)) IS NOT TRUE
