-- Forgets each run's first success, as if its worker had died before recording it.
CREATE TABLE millrace_test_repeated_runs (id TEXT PRIMARY KEY);

CREATE TRIGGER millrace_test_repeat_run AFTER UPDATE OF outcome ON millrace_runs
WHEN NEW.outcome = 'succeeded' AND NEW.id NOT IN (SELECT id FROM millrace_test_repeated_runs) BEGIN
    INSERT INTO millrace_test_repeated_runs VALUES (NEW.id);
    UPDATE millrace_runs SET outcome = NULL, finished_at = cancelled_at WHERE seq = NEW.seq; -- a cancelled run has given up its unique key
END;
