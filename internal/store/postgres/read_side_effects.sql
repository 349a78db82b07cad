-- The names through which a statement may use the outbox (0), change a setting (1), or change one for the session (2).
-- Each is given by its first word, or by '' if a statement can reach it without one. A parenthesis follows one
-- that must be called. When in doubt, a name is listed with 1.
WITH RECURSIVE functions AS MATERIALIZED (
    SELECT p.tableoid, p.oid, p.proname, p.prosqlbody, l.lanname, CASE
        -- Comments stay where an escape, a dollar quote or their nesting could hide their bounds.
        WHEN p.prosrc ~ '\\|[$][^$\s]*[$]|/\*([^*]|\*+[^*/])*/\*' THEN lower(p.prosrc COLLATE "C")
        ELSE regexp_replace(lower(p.prosrc COLLATE "C"), '(''[^'']*''|"[^"]*")|--[^\n\r]*|/\*(?:[^*]|\*+[^*/])*\*+/', '\1 ', 'g')
    END AS body
    FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang WHERE p.oid >= 16384
), names (class, id, word, called) AS MATERIALIZED (
    SELECT tableoid, oid, coalesce(substring(lower(name COLLATE "C") FROM '[a-z0-9_]+'), ''),
        tableoid = 'pg_proc'::regclass AND name COLLATE "C" ~ '^[A-Za-z0-9_]+$' FROM (
        SELECT tableoid, oid, proname::text AS name FROM functions
        UNION ALL SELECT tableoid, oid, relname::text FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p', 'v')
        UNION ALL SELECT tableoid, oid, typname::text FROM pg_type WHERE oid >= 16384 AND typtype = 'd'
        UNION ALL SELECT tableoid, oid, '' FROM pg_operator WHERE oid >= 16384
        UNION ALL SELECT tableoid, oid, '' FROM pg_cast WHERE oid >= 16384
    ) AS named
), uses (class, id, user_class, user_id) AS MATERIALIZED (
    -- A foreign key runs nothing of the table that it refers to.
    SELECT refclassid, refobjid, classid, objid FROM pg_depend
    WHERE refobjid >= 16384 AND NOT (classid = 'pg_constraint'::regclass AND refclassid = 'pg_class'::regclass)
    UNION ALL -- A table runs its triggers, rules, policies, defaults and checks, and those of its partitions.
    SELECT classid, objid, refclassid, refobjid FROM pg_depend
    WHERE refobjid >= 16384 AND refclassid IN ('pg_class'::regclass, 'pg_type'::regclass) AND (deptype IN ('a', 'i') OR classid = refclassid)
    UNION ALL -- A change cascades.
    SELECT 'pg_class'::regclass::oid, conrelid, 'pg_class'::regclass::oid, confrelid FROM pg_constraint
    WHERE confdeltype IN ('c', 'n', 'd') OR confupdtype IN ('c', 'n', 'd')
    UNION ALL -- PostgreSQL does not record what a body in quotes uses.
    SELECT n.class, n.id, f.tableoid, f.oid FROM names n JOIN (
        SELECT DISTINCT tableoid, oid, regexp_split_to_table(body, '[^a-z0-9_]+') AS word FROM functions WHERE lanname IN ('sql', 'plpgsql')
    ) AS f USING (word)
), reached (class, id, reach) AS (
    SELECT tableoid, oid, 2 FROM functions WHERE lanname IN ('sql', 'plpgsql') AND (
        body ~ '\mset_config\s*\((?![^;]*,\s*true\s*\))|\mset_config\s*\([^;]*,\s*false\s*\)|\mupdate\s+(pg_catalog\.)?pg_settings\M'
        OR body ~ '(^|;|\m(begin|then|else|loop)\M|\mexecute\s+(format\s*\(\s*)?'')(\s|--[^\n]*\n)*(re)?set\s+(?!\s|(local|constraints|transaction)\M)')
    UNION ALL
    SELECT tableoid, oid, 1 FROM functions WHERE CASE
        WHEN lanname IN ('c', 'internal') THEN proname ~ '^(re)?set_' OR body = 'set_config_by_name'
        WHEN lanname IN ('sql', 'plpgsql') THEN body ~ '\m(set_config|pg_settings|execute)\M'
            OR body ~ '(^|;|\m(begin|then|else|loop))(\s|--[^\n]*\n|/\*.*\*/)*(re)?set\M'
        ELSE true END
    UNION ALL -- Nor does it record the use of its own functions.
    SELECT tableoid, oid, 1 FROM (
        SELECT tableoid, oid, prosqlbody::text AS tree FROM functions
        UNION ALL SELECT tableoid, oid, ev_action::text FROM pg_rewrite WHERE oid >= 16384
        UNION ALL SELECT tableoid, oid, concat(polqual, polwithcheck) FROM pg_policy
        UNION ALL SELECT tableoid, oid, tgqual::text FROM pg_trigger
        UNION ALL SELECT tableoid, oid, adbin::text FROM pg_attrdef
        UNION ALL SELECT tableoid, oid, conbin::text FROM pg_constraint
    ) AS expressions WHERE strpos(tree, ':funcid ' || 'pg_catalog.set_config'::regproc::oid || ' ') > 0
    UNION ALL
    SELECT class, id, 0 FROM names WHERE word = 'millrace_outbox'
    UNION
    SELECT u.user_class, u.user_id, r.reach FROM reached r JOIN uses u USING (class, id)
)
SELECT word || CASE WHEN called THEN '(' ELSE '' END, max(reach) FROM reached JOIN names USING (class, id) GROUP BY 1
