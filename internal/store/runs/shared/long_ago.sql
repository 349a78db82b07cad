{{/* Marks a run that was never claimed. Builds of schema 5 write and read it, and their claims leave no other trace. */ -}}
'1970-01-01T00:00:00.000Z'