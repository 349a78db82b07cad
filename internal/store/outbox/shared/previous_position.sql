{{/* The last position before the row e that was not skipped. It lies just before the skips in a row that end at e. */ -}}
CASE WHEN (SELECT true FROM millrace_skips WHERE lane = e.lane AND position = e.position - 1) THEN (
    SELECT position FROM millrace_skips skip
    WHERE lane = e.lane AND position < e.position
        AND (SELECT true FROM millrace_skips WHERE lane = e.lane AND position = skip.position - 1) IS NULL
    ORDER BY position DESC LIMIT 1
) ELSE e.position END - 1
