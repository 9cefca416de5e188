-- Both are names without refs/heads/. The first, which an admin sets, takes the place of the second.
ALTER TABLE projects ADD COLUMN default_branch TEXT;
ALTER TABLE projects ADD COLUMN remote_head TEXT; -- as of the last checkout

-- A repository with a working tree keeps its first remote_head, and another branch may be checked out there during the
-- upgrade. So each project starts with the branch that counted as its default until now: that of the last build that
-- named no ref, or main or master, or the first that was built.
UPDATE projects SET remote_head = substr(coalesce(
    (SELECT places.ref FROM builds JOIN places ON build = builds.id
     WHERE builds.project = projects.id AND builds.ref IS NULL AND places.ref GLOB 'refs/heads/*' ORDER BY builds.id DESC),
    (SELECT ref FROM places WHERE project = projects.id AND ref IN ('refs/heads/main', 'refs/heads/master') ORDER BY ref),
    (SELECT ref FROM places WHERE project = projects.id AND ref GLOB 'refs/heads/*' ORDER BY build)
), length('refs/heads/') + 1);
