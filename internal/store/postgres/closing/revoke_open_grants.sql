-- Default privileges can give new tables to every role, or to those that Supabase, Neon and PostgREST lend to web visitors.
-- Every role may still call a function that runs with the caller's own rights, as a service that owns no tables must.
DO $$
DECLARE
    granted record;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('millrace_migrations'));
    FOR granted IN
        SELECT DISTINCT o.object, CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END AS grantee
        FROM (
            SELECT 'TABLE ' || oid::regclass, relname, relnamespace, relowner, relacl, false FROM pg_class
            UNION ALL
            SELECT 'ROUTINE ' || oid::regprocedure, proname, pronamespace, proowner, proacl, NOT prosecdef FROM pg_proc
        ) o (object, name, namespace, owner, acl, harmless), aclexplode(o.acl) a
        WHERE o.namespace = (SELECT relnamespace FROM pg_class WHERE oid = to_regclass('millrace_migrations'))
            AND starts_with(o.name, 'millrace_') AND a.grantee <> o.owner AND pg_has_role(o.owner, 'USAGE')
            AND (a.grantee = 0 AND NOT o.harmless OR pg_get_userbyid(a.grantee) IN ('anon', 'anonymous', 'authenticated', 'web_anon'))
    LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', granted.object, granted.grantee);
    END LOOP;
END $$;
