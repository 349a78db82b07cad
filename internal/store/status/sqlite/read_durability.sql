-- Nothing to check: Open sets synchronous to FULL on every connection.
SELECT '', '', true WHERE false
