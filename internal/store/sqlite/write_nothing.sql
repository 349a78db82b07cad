-- There is no standby, and a write would only wait for the one lock.
SELECT 1
