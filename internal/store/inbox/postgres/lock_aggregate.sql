-- The lock that entering the inbox takes. $3 is the inbox's name, with its schema.
SELECT set_config('idle_in_transaction_session_timeout', $2::bigint::text, true),
    pg_advisory_xact_lock(hashtextextended(encode($1, 'hex'), $3::text::regclass::oid::bigint))
