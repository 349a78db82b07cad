{{/* The condition matches no index but that of the id. */ -}}
{{template "cancel" "$3"}}WHERE id = $1 AND kind = $2 AND coalesce(outcome, '') = ''
RETURNING {{template "never_claimed.sql"}}
