{{/* Every build's claim overwrites the time that enqueue_run left, even one that leaves no other trace. */ -}}
(lease_token IS NULL AND locked_until IS NOT NULL AND locked_until <= {{template "long_ago.sql"}})
