-- There is no standby.
SELECT 1
