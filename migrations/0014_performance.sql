-- Performance regressions share the table of failures, and so their ids, bisects and notifications.
ALTER TABLE regressions ADD COLUMN kind TEXT NOT NULL DEFAULT 'failure';
ALTER TABLE regressions ADD COLUMN changes TEXT; -- JSON; this and the rest only for the kind 'performance'
ALTER TABLE regressions ADD COLUMN baselines TEXT; -- JSON
ALTER TABLE regressions ADD COLUMN accepted_by TEXT;
ALTER TABLE regressions ADD COLUMN accepted_at INTEGER;
CREATE INDEX regressions_of_performance ON regressions (project) WHERE kind = 'performance';

ALTER TABLE bisects ADD COLUMN performance INTEGER NOT NULL DEFAULT 0;
ALTER TABLE listeners ADD COLUMN performance INTEGER NOT NULL DEFAULT 0; -- it hears of that kind too

-- An event of the kind 'regression' is still always about a failure.
DROP TRIGGER regression_opened;
CREATE TRIGGER regression_opened AFTER INSERT ON regressions BEGIN
    INSERT INTO events (kind, project, subject, state)
    VALUES (iif(new.kind = 'failure', 'regression', 'performance'), new.project, new.id, new.state);
END;
DROP TRIGGER regression_changed;
CREATE TRIGGER regression_changed AFTER UPDATE ON regressions
WHEN old.state != new.state OR old.episodes != new.episodes OR old.changes != new.changes BEGIN
    INSERT INTO events (kind, project, subject, state)
    VALUES (iif(new.kind = 'failure', 'regression', 'performance'), new.project, new.id, new.state);
END;
