-- By seqs if there are any, and else by ids. Each branch has an index of its own.
{{template "delayed_entries.sql"}}WHERE seq {{inRows}}
    SELECT seq FROM millrace_delayed WHERE $2 = '[]' AND id {{amongTexts "$1"}}
    UNION ALL
    SELECT seq FROM millrace_delayed WHERE seq {{among "$2"}} AND ($1 = '[]' OR id {{amongTexts "$1"}})
{{endRows}} AND ($3 = '' OR topic = $3)
