{{/* A claim overwrites the time that enqueue_run left. A run that is handed back has no other trace of it. */ -}}
(lease_token IS NULL AND locked_until IS NOT NULL AND locked_until <= {{template "long_ago.sql"}})
