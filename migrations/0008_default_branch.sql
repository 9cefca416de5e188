-- Both are names without refs/heads/. The first, which an admin sets, takes the place of the second.
ALTER TABLE projects ADD COLUMN default_branch TEXT;
ALTER TABLE projects ADD COLUMN remote_head TEXT; -- as of the last checkout

CREATE TRIGGER remote_head_forgotten AFTER UPDATE OF url ON projects WHEN old.url != new.url BEGIN
    UPDATE projects SET remote_head = NULL WHERE id = new.id;
END;
-- Another branch has other schedules.
CREATE TRIGGER default_branch_changed AFTER UPDATE OF default_branch ON projects
WHEN old.default_branch IS NOT new.default_branch BEGIN
    UPDATE watches SET looked_at = 0, last_build = 0 WHERE project = new.id;
END;
