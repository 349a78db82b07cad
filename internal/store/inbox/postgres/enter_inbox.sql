-- Null means a duplicate. Otherwise it says whether the aggregate has a queue.
SELECT millrace_admit_delivery($1, $2, $3, $4, $5, $6, $7)
