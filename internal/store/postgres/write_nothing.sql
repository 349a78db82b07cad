-- A row's lock changes nothing, but is logged: it fails on a standby, and its commit waits for a synchronous one.
SELECT FROM millrace_identity FOR KEY SHARE
