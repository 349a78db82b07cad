-- Forgets each run's first success, as if its worker had died before recording it.
CREATE TABLE millrace_test_repeated_runs (id text PRIMARY KEY);

CREATE FUNCTION millrace_test_repeat_run() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    INSERT INTO millrace_test_repeated_runs VALUES (NEW.id) ON CONFLICT DO NOTHING;
    IF FOUND THEN
        NEW.outcome := NULL;
        NEW.finished_at := NEW.cancelled_at; -- a cancelled run has given up its unique key
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER millrace_test_repeat_run BEFORE UPDATE OF outcome ON millrace_runs
    FOR EACH ROW WHEN (NEW.outcome = 'succeeded') EXECUTE FUNCTION millrace_test_repeat_run();
