-- It waits for a mover that has the row, and then finds it gone.
DELETE FROM millrace_delayed WHERE id = $2 AND topic = $1
