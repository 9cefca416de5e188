-- A build's publish step. Its job is a row of `cells`, so that its log is kept, served and expired like any other. That row
-- is written before the step starts, and is no part of the matrix.
ALTER TABLE builds ADD COLUMN publish_job INTEGER;
ALTER TABLE builds ADD COLUMN publish_skipped TEXT; -- why the step was left out

DROP TRIGGER build_changed;
CREATE TRIGGER build_changed AFTER UPDATE OF state, recipe, publish_job ON builds BEGIN
    INSERT INTO events (kind, project, build, subject, state) VALUES ('build', new.project, new.id, new.id, new.state);
END;
DROP TRIGGER cell_changed;
CREATE TRIGGER cell_changed AFTER UPDATE OF state ON cells WHEN old.state != new.state BEGIN
    INSERT INTO events (kind, project, build, subject, state)
    SELECT 'cell', project, id, new.id, new.state FROM builds WHERE id = new.build AND publish_job IS NOT new.id;
END;
