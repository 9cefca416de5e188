-- A build's request, which was the JSON in `wishes`, becomes columns. See matrix/model/build_request.h.
ALTER TABLE builds ADD COLUMN kind TEXT NOT NULL DEFAULT 'manual'; -- manual, event, rerun or bisect
ALTER TABLE builds ADD COLUMN event TEXT; -- a re-run keeps the event of the build that it repeats
ALTER TABLE builds ADD COLUMN rerun_of INTEGER;
ALTER TABLE builds ADD COLUMN requested_commit TEXT;
ALTER TABLE builds ADD COLUMN base_branch TEXT;
ALTER TABLE builds ADD COLUMN head_branch TEXT;
ALTER TABLE builds ADD COLUMN from_fork INTEGER NOT NULL DEFAULT 0;
ALTER TABLE builds ADD COLUMN approved_by TEXT; -- the name of a token
ALTER TABLE builds ADD COLUMN background INTEGER NOT NULL DEFAULT 0;
ALTER TABLE builds ADD COLUMN requested_cells TEXT; -- JSON: a list of axes, in place of the matrix
-- Only `heddle run` and `heddle reproduce` set these six.
ALTER TABLE builds ADD COLUMN selector TEXT; -- JSON: what --only selects
ALTER TABLE builds ADD COLUMN requested_recipe TEXT;
ALTER TABLE builds ADD COLUMN recipe_name TEXT;
ALTER TABLE builds ADD COLUMN requested_lock TEXT;
ALTER TABLE builds ADD COLUMN subdirectory TEXT;
ALTER TABLE builds ADD COLUMN working_tree INTEGER NOT NULL DEFAULT 0;
-- The commit that was checked out, or before that the one that was requested.
ALTER TABLE builds ADD COLUMN commit_hash TEXT AS (coalesce(source ->> 'commit', requested_commit));

-- daemon/service/ now queues statuses and notifications, and acts on a project's changes.
DROP TRIGGER status_of_new_build;
DROP TRIGGER status_of_changed_build;
DROP TRIGGER notify_of_new_regression;
DROP TRIGGER notify_of_changed_regression;
DROP TRIGGER forge_changed;
DROP TRIGGER project_moved;

DROP INDEX builds_of_commit;
DROP INDEX builds_repeated;
DROP VIEW moves;
DROP VIEW statuses_owed;
DROP VIEW commit_builds;

UPDATE builds SET
    kind = CASE WHEN id IN (SELECT build FROM probes) THEN 'bisect'
                WHEN wishes ->> 'rerun_of' IS NOT NULL THEN 'rerun'
                WHEN wishes ->> 'event' IS NOT NULL THEN 'event'
                ELSE 'manual' END,
    event = wishes ->> 'event',
    rerun_of = wishes ->> 'rerun_of',
    requested_commit = wishes ->> 'commit',
    base_branch = wishes ->> 'base',
    head_branch = wishes ->> 'head',
    from_fork = wishes ->> 'from_fork' IS 1,
    approved_by = wishes ->> 'approved_by',
    background = wishes ->> 'background' IS 1,
    requested_cells = wishes ->> 'cells',
    selector = wishes ->> 'only',
    requested_recipe = wishes ->> 'recipe',
    recipe_name = wishes ->> 'recipe_name',
    requested_lock = wishes ->> 'lock',
    subdirectory = wishes ->> 'subdirectory',
    working_tree = wishes ->> 'working_tree' IS 1;

CREATE INDEX builds_of_commit ON builds (project, commit_hash);
CREATE INDEX builds_repeated ON builds (project, kind) WHERE kind IN ('rerun', 'bisect');

ALTER TABLE builds DROP COLUMN wishes;
