-- As this session has them, so a setting of the database or the role counts. A logical slot's reader is no standby.
SELECT name, setting, setting IN ('on', 'remote_apply') FROM pg_settings WHERE name IN ('fsync', 'synchronous_commit')
UNION ALL
SELECT name, coalesce(nullif(setting, ''), 'empty, though a standby is connected'), setting <> '' FROM pg_settings
WHERE name = 'synchronous_standby_names' AND EXISTS (
    SELECT FROM pg_stat_replication r WHERE NOT EXISTS (SELECT FROM pg_replication_slots WHERE active_pid = r.pid AND slot_type = 'logical'))
ORDER BY 1
