-- A peer may have tried a row since it was listed, or be trying it now.
SELECT {{template "parked_columns.sql"}} FROM millrace_parked
WHERE seq {{among "$1"}} AND {{template "is_takeable.sql"}}
    AND (SELECT set_config('idle_in_transaction_session_timeout', $4::bigint::text, true)) IS NOT NULL
FOR UPDATE SKIP LOCKED
