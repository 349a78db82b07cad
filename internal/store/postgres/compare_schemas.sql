-- The schema that the session has, and then the one that the search path $1 would give it.
WITH session AS MATERIALIZED (SELECT coalesce(quote_ident(current_schema()), '') AS schema)
SELECT schema, CASE WHEN set_config('search_path', $1::text, true) IS NOT NULL THEN coalesce(quote_ident(current_schema()), '') END FROM session
