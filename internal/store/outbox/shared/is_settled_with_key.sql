{{/* True of a sent or skipped row if the given parameter is its key, as the search index spells it. */ -}}
((sent_at IS NOT NULL OR skipped_at IS NOT NULL) AND aggregate_key <> ''
    AND {{template "indexed_key.sql" "aggregate_key"}} = {{template "indexed_key.sql" .}})
