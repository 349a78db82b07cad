{{/* Of a run that nobody holds. A token that is still set tells of one more. */ -}}
(crashes + CASE WHEN lease_token IS NULL THEN 0 ELSE 1 END)
