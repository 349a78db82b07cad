(coalesce(sent_at, skipped_at) IS NULL OR {{template "is_settled_with_key.sql" "$3"}})
