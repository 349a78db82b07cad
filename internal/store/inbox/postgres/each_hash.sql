{{/* A table of the 32-byte hashes that $1 holds end to end. */ -}}
(SELECT substr($1::bytea, at, 32) AS hash FROM generate_series(1, length($1::bytea), 32) AS at) AS listed
