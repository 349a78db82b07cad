-- As this session has them, so a setting of the database or the role counts.
SELECT name, setting, setting <> 'off' FROM pg_settings WHERE name IN ('fsync', 'synchronous_commit') ORDER BY name
