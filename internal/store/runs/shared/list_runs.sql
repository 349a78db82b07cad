-- Newest first. An empty filter matches all.
{{template "run_entries.sql"}}WHERE ($1 = 'all' OR {{template "run_state.sql"}} = $1 OR $1 = 'failing' AND {{template "keeps_failing.sql"}}) {{narrowing}}
    AND ($2 = '' OR kind = $2) AND ($4 = '' OR unique_key = $4) AND ($5 = '[]' OR seq {{among "$5"}})
    AND ($6 = '' OR lower(last_error) LIKE lower($6) ESCAPE '!') AND (CAST($7 AS bigint) = 0 OR seq < $7)
ORDER BY seq DESC LIMIT $3
