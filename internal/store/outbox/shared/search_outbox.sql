-- $1 lists keys, ids and correlation ids. Each branch has an index of its own. With $3, each aggregate's first pending row leads.
SELECT seq, id, topic, aggregate_key, type, position, size, created_at, sent_at, skipped_at, replayed_at,
    attempts, next_attempt_at, coalesce(last_error, ''), coalesce(headers ->> 'correlation_id', '')
FROM millrace_outbox WHERE seq {{inRows}}
    SELECT seq FROM millrace_outbox WHERE sent_at IS NULL AND skipped_at IS NULL
        AND (aggregate_key {{amongTexts "$1"}} OR id {{amongTexts "$1"}} OR headers ->> 'correlation_id' {{amongTexts "$1"}})
    UNION ALL
    SELECT seq FROM millrace_outbox WHERE (sent_at IS NOT NULL OR skipped_at IS NOT NULL)
        AND {{template "indexed_id.sql"}} {{template "among_ids.sql"}}
    UNION ALL
    SELECT seq FROM (SELECT seq FROM millrace_outbox
        WHERE (sent_at IS NOT NULL OR skipped_at IS NOT NULL) AND aggregate_key <> '' AND {{template "among_keys.sql" "aggregate_key"}}
        ORDER BY seq + 0 DESC LIMIT $2) keyed
    UNION ALL
    SELECT seq FROM (SELECT seq FROM millrace_outbox
        WHERE (sent_at IS NOT NULL OR skipped_at IS NOT NULL) AND headers ->> 'correlation_id' IS NOT NULL
            AND {{template "among_keys.sql" "(headers ->> 'correlation_id')"}}
        ORDER BY seq + 0 DESC LIMIT $2) correlated
{{endRows}}
ORDER BY ($3 AND {{unsettled}} AND position = min(CASE WHEN {{unsettled}} THEN position END) OVER (PARTITION BY lane)) DESC, seq DESC
LIMIT $2
