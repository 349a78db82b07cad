(finished_at IS NULL AND unique_key = $4
    OR finished_at IS NOT NULL AND unique_key IS NOT NULL AND {{template "indexed_key.sql" "unique_key"}} = {{template "indexed_key.sql" "$4"}})
