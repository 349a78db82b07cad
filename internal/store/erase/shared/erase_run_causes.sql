-- $1 is the key's hash in hex. The run stays, and no search by the key finds it. A run has no topic, so an erasure within one leaves it.
UPDATE millrace_runs SET headers = replace(headers, '"cause_hash":"' || $1 || '"', '"cause_hash":""')
WHERE headers LIKE '%"cause_hash":"' || $1 || '"%' AND $2 = ''
