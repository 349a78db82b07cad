-- Which service is the other one in a shared schema depends on who asks, so that warning has no row.
SELECT kind, consumer, topic, other_service, loop_name, records, cause, seen_at
FROM millrace_warnings WHERE expires_at IS NULL OR expires_at > {{now}}
UNION ALL
SELECT 'shared_schema', '', '', name, '', 0, '', seen_at FROM millrace_services WHERE name <> $1 AND seen_at > {{before "$2"}}
ORDER BY 1, 2, 3, 4, 5
