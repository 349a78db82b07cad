-- A temporary table would come before one of the same name in main.
SELECT 'main', '', true
