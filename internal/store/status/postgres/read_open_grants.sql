-- The roles are those of Supabase, Neon and PostgREST. Row security does not clear a table: it never stops a TRUNCATE.
SELECT grantee, string_agg(name, ', ' ORDER BY name)
FROM (
    SELECT DISTINCT CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END AS grantee,
        format('%I.%I', n.nspname, c.relname) AS name
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace, aclexplode(c.relacl) a
    WHERE c.relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = to_regclass('millrace_outbox'))
        AND starts_with(c.relname, 'millrace_') AND a.grantee <> c.relowner
        AND (a.grantee = 0 OR pg_get_userbyid(a.grantee) IN ('anon', 'anonymous', 'authenticated', 'web_anon'))
) granted
GROUP BY grantee
ORDER BY grantee
