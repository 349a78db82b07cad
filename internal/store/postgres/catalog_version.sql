-- It changes when anything that read_side_effects looks at is made, altered or dropped. Lower oids are PostgreSQL's own.
SELECT count(*) || ' ' || coalesce(sum(xmin::text::bigint), 0) FROM (
    SELECT xmin FROM pg_proc WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_class WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_trigger WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_rewrite WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_policy WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_attrdef WHERE oid >= 16384
    UNION ALL SELECT xmin FROM pg_constraint WHERE oid >= 16384
) AS definitions
