-- Oldest first.
{{template "outbox_entries.sql"}}    AND coalesce(sent_at, skipped_at) IS NULL
    AND (CAST($7 AS bigint) = 0 OR (coalesce(replayed_at, created_at), position, seq) > ($9, $8, $7))
ORDER BY {{template "pending_order.sql"}}, position, seq LIMIT $4
