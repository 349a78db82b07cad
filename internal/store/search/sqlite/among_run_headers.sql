{{template "run_header.sql" .}} {{amongTexts "$1"}}
