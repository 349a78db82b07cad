-- SQLite counts a restore into an open database as a change of its schema.
SELECT CAST(schema_version AS text) FROM pragma_schema_version
