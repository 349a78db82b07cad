-- The server ends the session of a frozen process, which frees its locks.
SELECT set_config('idle_in_transaction_session_timeout', $1::bigint::text, true)
