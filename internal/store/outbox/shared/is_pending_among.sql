{{/* True of the pending rows with the seqs in $1 and the fingerprints in $2. IS TRUE keeps the planner from making a join of it. */ -}}
seq {{among "$1"}} AND {{unsettled}} AND ({{template "fingerprint.sql" ""}} {{amongTexts "$2"}}) IS TRUE
