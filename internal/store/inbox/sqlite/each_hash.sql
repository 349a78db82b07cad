{{/* A table of the 32-byte hashes that $1 holds end to end. */ -}}
(WITH RECURSIVE starts (at) AS (SELECT 1 UNION ALL SELECT at + 32 FROM starts WHERE at + 32 <= length($1))
    SELECT substr($1, at, 32) AS hash FROM starts) AS listed
