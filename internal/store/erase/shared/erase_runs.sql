-- A run has no topic, so an erasure within one leaves it. A failed one is work that an operator has yet to settle.
DELETE FROM millrace_runs
WHERE finished_at IS NOT NULL AND unique_key IS NOT NULL AND {{template "is_sought_key.sql" "unique_key"}}
    AND outcome <> 'failed' AND $2 = ''
