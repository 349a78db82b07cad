-- Which service is the other one in a shared schema depends on who asks, so that warning has no row.
SELECT kind, consumer, topic, other_service, loop_name, records, cause, seen_at
FROM millrace_warnings WHERE expires_at IS NULL OR expires_at > {{now}}
UNION ALL
SELECT 'shared_schema', '', '', name, '', 0, '', seen_at FROM millrace_services WHERE name <> $1 AND seen_at > {{before "$2"}}
UNION ALL
-- Those of runs are read off the runs, with the job's kind as the loop. A hook that is late has no process to try it.
SELECT 'hook_owed', '', '', '', kind, count(*), coalesce(max(hook_error), ''), {{now}} FROM millrace_runs
WHERE {{template "owes_hook.sql"}} AND (hook_error IS NOT NULL OR hook_tries > 1 OR finished_at < {{before "300"}}) GROUP BY kind
UNION ALL
-- A run that came back from its wait long ago is at work, or else overdue.
SELECT 'runs_deferred', '', '', '', kind, count(*), coalesce(max(last_error), ''), {{now}} FROM millrace_runs
WHERE deferred_at < {{before "3600"}} AND finished_at IS NULL AND due_at > {{before "900"}} GROUP BY kind
UNION ALL
SELECT 'runs_failing', '', '', '', kind, count(*), coalesce(max(last_error), ''), {{now}} FROM millrace_runs
WHERE {{template "keeps_failing.sql"}} AND kind >= '' GROUP BY kind
ORDER BY 1, 2, 3, 4, 5
