-- A new database starts from this file, which is much quicker than the migrations. It is the result of the migrations up
-- to its user_version, and the later ones run after it. A test checks that both ways give the same schema.
--
-- Times are milliseconds since 1970. Ids are never used twice, since people quote them.
PRAGMA user_version = 19;

CREATE TABLE projects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    url TEXT NOT NULL,
    recipe TEXT, -- takes the place of the repository's own
    public INTEGER NOT NULL,
    auto_bisect INTEGER NOT NULL DEFAULT 1,
    credentials TEXT, -- JSON
    forge TEXT, -- JSON, with its secrets
    created_at INTEGER NOT NULL,
    default_branch TEXT, -- set by an admin; like the next, a name without refs/heads/
    remote_head TEXT, -- as of the last checkout
    recipe_file TEXT, -- NULL stands for .heddle.yml
    deleted INTEGER NOT NULL DEFAULT 0 -- its rows are being removed, and readers no longer see it
) STRICT;

CREATE TABLE tokens (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    hash TEXT NOT NULL UNIQUE, -- sha256 of the secret
    scope TEXT NOT NULL,
    project INTEGER REFERENCES projects ON DELETE CASCADE, -- NULL for all of them
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE builds (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    ref TEXT,
    tier TEXT,
    state TEXT NOT NULL,
    reason TEXT,
    cancel_reason TEXT, -- set once someone has asked for it to stop
    source TEXT, -- JSON
    causes TEXT, -- JSON
    created_at INTEGER NOT NULL,
    started_at INTEGER,
    finished_at INTEGER,
    recipe TEXT, -- the text that its cells were planned from
    -- Its branch or tag without refs/heads/ or refs/tags/, or else its ref.
    ref_name TEXT AS (replace(replace(coalesce(source ->> 'ref', ref), 'refs/heads/', ''), 'refs/tags/', '')),
    -- The rest of its request; see matrix/model/build_request.h.
    kind TEXT NOT NULL DEFAULT 'manual',
    event TEXT,
    rerun_of INTEGER,
    requested_commit TEXT,
    base_branch TEXT,
    head_branch TEXT,
    from_fork INTEGER NOT NULL DEFAULT 0,
    approved_by TEXT,
    background INTEGER NOT NULL DEFAULT 0,
    requested_cells TEXT, -- JSON
    selector TEXT, -- JSON
    requested_recipe TEXT,
    recipe_name TEXT,
    requested_lock TEXT,
    subdirectory TEXT,
    working_tree INTEGER NOT NULL DEFAULT 0,
    commit_hash TEXT AS (coalesce(source ->> 'commit', requested_commit)),
    requested_recipe_file TEXT, -- NULL stands for the project's
    publish_job INTEGER, -- the row of `cells` that holds the publish step, and is no part of the matrix
    publish_skipped TEXT, -- why the step was left out
    paths_hash TEXT, -- of the commit's files in the recipe's `paths`; see runners/checkout/paths_hash.h
    carried_from INTEGER -- the build whose verdict stands, if `paths` skipped this one
) STRICT;
CREATE INDEX builds_of_project ON builds (project, id);
CREATE INDEX builds_unfinished ON builds (id) WHERE state IN ('queued', 'running');
CREATE INDEX builds_unfinished_of_ref ON builds (project, ref) WHERE finished_at IS NULL;
CREATE INDEX builds_of_ref ON builds (project, ref_name);
CREATE INDEX builds_of_state ON builds (project, state);
CREATE INDEX builds_of_no_ref ON builds (project) WHERE ref IS NULL;
CREATE INDEX builds_by_end ON builds (finished_at);
CREATE INDEX builds_of_commit ON builds (project, commit_hash);
CREATE INDEX builds_repeated ON builds (project, kind) WHERE kind IN ('rerun', 'bisect');
CREATE INDEX builds_with_paths ON builds (project) WHERE paths_hash IS NOT NULL;
CREATE INDEX builds_carried ON builds (carried_from) WHERE carried_from IS NOT NULL;

CREATE TABLE cells (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    build INTEGER NOT NULL REFERENCES builds ON DELETE CASCADE,
    axes TEXT NOT NULL, -- JSON
    allow_failure INTEGER NOT NULL,
    state TEXT NOT NULL,
    started_at INTEGER,
    finished_at INTEGER,
    attempts INTEGER NOT NULL DEFAULT 0, -- how often it was started
    log_size INTEGER, -- NULL until the log has moved from the spool into log_chunks
    log_expired INTEGER NOT NULL DEFAULT 0, -- retention has removed its chunks
    outcome TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX cells_of_build ON cells (build, state);

CREATE TABLE manifests (
    cell INTEGER PRIMARY KEY REFERENCES cells ON DELETE CASCADE,
    manifest TEXT NOT NULL -- JSON
) STRICT;

-- Each is one zstd frame of 256 KiB of the log; the last may hold less.
CREATE TABLE log_chunks (
    cell INTEGER NOT NULL REFERENCES cells ON DELETE CASCADE,
    number INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (cell, number)
) STRICT;

-- A cell's kernels. The lists of two commits are mostly the same, so a list is cut into chunks, which lists share.
CREATE TABLE kernel_chunks (
    id INTEGER PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    hash BLOB NOT NULL,
    uses INTEGER NOT NULL, -- how often the lists name it, plus 2^24
    kernels BLOB NOT NULL, -- a JSON array, in one zstd frame
    UNIQUE (project, hash)
) STRICT;

-- Each array is one zstd frame of 64-bit little-endian numbers.
CREATE TABLE kernel_lists (
    id INTEGER PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    hash BLOB NOT NULL,
    chunks BLOB NOT NULL, -- for each chunk, its id less that of the one before
    launches BLOB NOT NULL, -- for each kernel; -1 if they were not counted
    UNIQUE (project, hash)
) STRICT;

CREATE TABLE cell_kernels (
    cell INTEGER PRIMARY KEY REFERENCES cells ON DELETE CASCADE,
    list INTEGER NOT NULL REFERENCES kernel_lists ON DELETE CASCADE,
    bytes INTEGER NOT NULL -- what this cell added to the two tables above
) STRICT;
CREATE INDEX cell_kernels_by_list ON cell_kernels (list);

-- One cell's `benchmark` step. Its summary is in the cell's outcome.
CREATE TABLE benchmark_runs (
    cell INTEGER PRIMARY KEY REFERENCES cells ON DELETE CASCADE,
    project INTEGER NOT NULL,
    axes_key TEXT NOT NULL,
    state TEXT NOT NULL,
    base_commit TEXT,
    bytes INTEGER NOT NULL DEFAULT 0 -- of its results
) STRICT;
CREATE INDEX benchmark_runs_of_axes ON benchmark_runs (project, axes_key);

-- Retention removes these with the cell's log.
CREATE TABLE benchmark_results (
    cell INTEGER NOT NULL REFERENCES benchmark_runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    position INTEGER NOT NULL, -- the most important first
    result TEXT NOT NULL, -- JSON, with the samples
    PRIMARY KEY (cell, name)
) STRICT;

-- The commit graph.
CREATE TABLE commits (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    hash TEXT NOT NULL,
    parents TEXT NOT NULL, -- with spaces between
    same_as TEXT, -- the commit whose verdict a build of this one carried
    PRIMARY KEY (project, hash)
) STRICT, WITHOUT ROWID;

-- What passed and failed in a build; see matrix/history/result_summary.h. Builds with the same results share a row.
CREATE TABLE result_summaries (
    id INTEGER PRIMARY KEY,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    hash TEXT NOT NULL,
    summary TEXT NOT NULL, -- JSON
    UNIQUE (project, hash)
) STRICT;

-- Where a build stands in its project's history, from the time that it is planned.
CREATE TABLE build_records (
    build INTEGER PRIMARY KEY REFERENCES builds ON DELETE CASCADE,
    project INTEGER NOT NULL,
    hash TEXT NOT NULL, -- of its commit
    ref TEXT, -- in full: whose build it is; NULL for a bare commit, a bisect, or a re-run that came too late
    head TEXT NOT NULL, -- where the ref pointed at the checkout: that commit, or one that comes from it
    rerun INTEGER NOT NULL,
    whole INTEGER NOT NULL, -- it lists every cell of the matrix
    result_summary INTEGER, -- NULL until it has finished, and if no cell passed or failed
    triage INTEGER -- the version that classified its logs
) STRICT;
CREATE INDEX build_records_of_project ON build_records (project, build);
CREATE INDEX build_records_of_ref ON build_records (project, ref, build);
CREATE INDEX build_records_of_commit ON build_records (project, hash);

-- One signature in one finished build, other than a bisect's. The texts are those of its first cell.
CREATE TABLE sightings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL,
    build INTEGER NOT NULL REFERENCES builds ON DELETE CASCADE,
    signature TEXT NOT NULL,
    category TEXT NOT NULL,
    text TEXT NOT NULL,
    hint TEXT,
    file TEXT,
    step TEXT,
    test TEXT,
    cell INTEGER NOT NULL,
    line INTEGER NOT NULL,
    cells INTEGER NOT NULL,
    cause INTEGER NOT NULL,
    new INTEGER, -- against the build's base; NULL if that could not tell
    UNIQUE (build, signature)
) STRICT;
CREATE INDEX sightings_of_signature ON sightings (signature, project, build);
CREATE INDEX sightings_of_project ON sightings (project, id);
CREATE INDEX sightings_of_category ON sightings (project, category);
CREATE INDEX sightings_in_order ON sightings (project, signature);

-- The full-text index of `sightings`.
CREATE VIRTUAL TABLE excerpts USING fts5 (text, file, test, content = sightings, content_rowid = id, tokenize = trigram);
-- A search reads the last page of each of its trigrams in each segment, so both are kept small.
INSERT INTO excerpts (excerpts, rank) VALUES ('automerge', 2), ('pgsz', 500);

CREATE TABLE notes (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    signature TEXT NOT NULL,
    note TEXT,
    issue TEXT,
    muted_until INTEGER,
    PRIMARY KEY (signature, project)
) STRICT;

-- What a signature became when its logs were classified again.
CREATE TABLE successors (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    signature TEXT NOT NULL,
    successor TEXT NOT NULL,
    settled INTEGER NOT NULL DEFAULT 0, -- its note and its regressions have followed
    PRIMARY KEY (signature, project, successor)
) STRICT;

-- All columns but `episodes` describe the latest time that the regression opened.
CREATE TABLE regressions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    branch TEXT NOT NULL,
    signature TEXT NOT NULL,
    category TEXT NOT NULL,
    text TEXT NOT NULL,
    hint TEXT,
    test TEXT,
    state TEXT NOT NULL,
    trigger TEXT NOT NULL,
    last_good_cell INTEGER NOT NULL,
    first_bad_cell INTEGER NOT NULL,
    differences TEXT NOT NULL, -- JSON
    suspects INTEGER NOT NULL,
    where_axes TEXT NOT NULL, -- JSON: `where`
    summary TEXT NOT NULL,
    cells TEXT NOT NULL, -- JSON
    first_build INTEGER NOT NULL,
    last_build INTEGER NOT NULL,
    closing_build INTEGER,
    episodes TEXT NOT NULL, -- JSON
    -- The branch took it over from another, so listeners are told neither that it opened nor that it closed.
    inherited INTEGER NOT NULL DEFAULT 0,
    kind TEXT NOT NULL DEFAULT 'failure',
    changes TEXT, -- JSON; this and the rest only for the kind 'performance'
    baselines TEXT, -- JSON
    accepted_by TEXT,
    accepted_at INTEGER,
    UNIQUE (project, branch, signature)
) STRICT;
CREATE INDEX regressions_of_signature ON regressions (signature);
CREATE INDEX regressions_open ON regressions (project, branch) WHERE state = 'open';
CREATE INDEX regressions_of_project ON regressions (project);
CREATE INDEX regressions_of_state ON regressions (project, state);
CREATE INDEX regressions_of_category ON regressions (project, category);
CREATE INDEX regressions_of_trigger ON regressions (project, trigger);
CREATE INDEX regressions_by_closing ON regressions (project, branch, closing_build);
CREATE INDEX regressions_by_opening ON regressions (project, first_build);
CREATE INDEX regressions_of_performance ON regressions (project) WHERE kind = 'performance';

CREATE TABLE bisects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    regression INTEGER REFERENCES regressions ON DELETE SET NULL,
    episode INTEGER, -- the regression's first_build at the time
    signature TEXT NOT NULL,
    step TEXT,
    test TEXT,
    cell INTEGER NOT NULL, -- the failed one that it builds again
    axis TEXT, -- NULL for a bisect over commits
    candidates TEXT NOT NULL, -- JSON: commits or values, from the good end to the bad one
    background INTEGER NOT NULL,
    state TEXT NOT NULL,
    summary TEXT,
    last_good INTEGER, -- positions among the candidates
    first_bad INTEGER,
    created_at INTEGER NOT NULL,
    finished_at INTEGER,
    performance INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX bisects_of_regression ON bisects (regression);
CREATE INDEX bisects_of_project ON bisects (project, state);

-- The builds of a bisect.
CREATE TABLE probes (
    build INTEGER PRIMARY KEY REFERENCES builds ON DELETE CASCADE,
    bisect INTEGER NOT NULL REFERENCES bisects ON DELETE CASCADE,
    candidate INTEGER NOT NULL,
    verdict TEXT -- NULL while it is being built
) STRICT;
CREATE INDEX probes_of_bisect ON probes (bisect);

-- Written by triggers, so that no change of state is committed without its event.
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    project INTEGER NOT NULL,
    build INTEGER,
    subject INTEGER NOT NULL,
    state TEXT NOT NULL,
    time INTEGER NOT NULL DEFAULT (CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER))
) STRICT;

-- A browser that is signed in, or a link that can sign one in. Either ends with its token.
CREATE TABLE sessions (
    hash TEXT PRIMARY KEY, -- sha256 of the secret
    kind TEXT NOT NULL, -- session or link
    token INTEGER NOT NULL REFERENCES tokens ON DELETE CASCADE,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    via TEXT NOT NULL,
    forge_id TEXT,
    forge_event TEXT, -- JSON; NULL if it was refused or could not be read
    result TEXT NOT NULL,
    reason TEXT,
    build INTEGER, -- the one that it started, or that makes it a duplicate
    replay_of INTEGER,
    received_at INTEGER NOT NULL
) STRICT;
CREATE INDEX deliveries_of_project ON deliveries (project, id);
CREATE INDEX deliveries_by_forge_id ON deliveries (project, forge_id);
CREATE INDEX deliveries_of_ref ON deliveries (project, json_extract(forge_event, '$.ref'));

CREATE TABLE secrets (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    updated_at INTEGER NOT NULL,
    UNIQUE (project, name)
) STRICT;

-- The latest poll of a project's repository.
CREATE TABLE polls (
    project INTEGER PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
    polled_at INTEGER NOT NULL,
    error TEXT,
    last_build INTEGER NOT NULL, -- the project's newest planned build, when it began
    recipe TEXT, -- the project's own, at that time
    tips TEXT -- JSON: the commit of each branch and tag; NULL unless it is polled
) STRICT;

CREATE TABLE schedules (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    tier TEXT NOT NULL,
    cron TEXT NOT NULL,
    due_at INTEGER, -- NULL for a day that never comes
    PRIMARY KEY (project, tier)
) STRICT;

-- The addresses that are notified of regressions.
CREATE TABLE listeners (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    url TEXT NOT NULL,
    format TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    performance INTEGER NOT NULL DEFAULT 0, -- it hears of that kind of regression too
    UNIQUE (project, url)
) STRICT;

-- A pull request, as of its newest webhook.
CREATE TABLE pull_requests (
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    ref TEXT NOT NULL,
    hash TEXT NOT NULL, -- of its head
    base_branch TEXT NOT NULL,
    details TEXT NOT NULL, -- JSON; see matrix/model/pull_request.h
    status_refused INTEGER NOT NULL DEFAULT 0, -- a fork on GitLab takes no status from the project's token
    comment TEXT, -- JSON; see matrix/history/comment_rules.h
    PRIMARY KEY (project, ref)
) STRICT;

-- A row is a commit's status, a pull request's comment or a notification. It is written in the transaction of the change
-- that it reports.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    hash TEXT, -- for a status
    listener INTEGER REFERENCES listeners ON DELETE CASCADE, -- these three for a notification
    regression INTEGER,
    event TEXT,
    version INTEGER NOT NULL DEFAULT 0, -- rises whenever there is something new to say
    state TEXT NOT NULL DEFAULT 'waiting',
    attempts INTEGER NOT NULL DEFAULT 0,
    due_at INTEGER NOT NULL DEFAULT 0,
    changed_at INTEGER NOT NULL DEFAULT (unixepoch() * 1000),
    error TEXT,
    text TEXT, -- what was last tried, in short
    receipt TEXT, -- a digest of the request that the receiver is known to have had last
    pull_request TEXT, -- its ref, for a comment
    regressions TEXT, -- JSON: all their ids, if the notification tells of several
    UNIQUE (project, hash)
) STRICT;
CREATE INDEX outbox_of_project ON outbox (project, id);
CREATE INDEX outbox_waiting ON outbox (project, listener) WHERE state = 'waiting';
CREATE INDEX outbox_by_age ON outbox (changed_at);
CREATE UNIQUE INDEX outbox_of_pull_request ON outbox (project, pull_request) WHERE pull_request IS NOT NULL;

-- Receivers that have asked for a pause.
CREATE TABLE rate_limits (
    limit_group TEXT PRIMARY KEY,
    until INTEGER NOT NULL
) STRICT;

CREATE TABLE tests (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    step TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (project, step, name)
) STRICT;
CREATE INDEX tests_of_project ON tests (project, id);

-- The runs in one cell of up to 64 tests, whose ids divided by 64 give `block`. `ran` to `flaky` have a bit for each
-- test, and each JSON array has an item for each bit of `ran`.
CREATE TABLE test_run_blocks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- rises by 64; a run's id is this plus the number of its bit
    project INTEGER NOT NULL,
    cell INTEGER NOT NULL REFERENCES cells ON DELETE CASCADE,
    block INTEGER NOT NULL,
    inputs TEXT NOT NULL, -- a hash of all that should decide the results
    ran INTEGER NOT NULL,
    passed INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    flaky INTEGER NOT NULL,
    durations TEXT NOT NULL, -- JSON, in milliseconds
    ids TEXT, -- JSON; only for runs that once had rows of their own
    tries ANY -- JSON, as text or in one zstd frame; NULL, like an item of it, if the state and the duration say all
) STRICT;
CREATE INDEX test_run_blocks_of_cell ON test_run_blocks (cell, block);
CREATE INDEX test_run_blocks_in_order ON test_run_blocks (project, block, id, ran);
CREATE INDEX test_run_blocks_alike ON test_run_blocks (inputs, block);
CREATE INDEX test_run_blocks_flaky ON test_run_blocks (project, block, flaky) WHERE flaky;

-- A project's sightings of one signature, as a cause and as a later failure, summed up by triggers.
CREATE TABLE signature_totals (
    signature TEXT NOT NULL,
    project INTEGER NOT NULL,
    cause INTEGER NOT NULL,
    category TEXT NOT NULL,
    builds INTEGER NOT NULL,
    first_build INTEGER,
    last_build INTEGER,
    latest INTEGER, -- the sighting
    PRIMARY KEY (signature, project, cause)
) STRICT, WITHOUT ROWID;
CREATE INDEX signature_totals_in_order ON signature_totals (project, latest) WHERE cause;
CREATE INDEX signature_totals_of_category ON signature_totals (project, category, latest) WHERE cause;

-- What webhooks and polls reported of branches and tags. `after` is NULL for a deletion, and `hash` is its commit.
CREATE VIEW ref_moves AS
SELECT id, project, via, result, json_extract(forge_event, '$.ref') AS ref,
       forge_event ->> 'before' AS before, forge_event ->> 'commit' AS after,
       coalesce((SELECT commit_hash FROM builds WHERE id = build), forge_event ->> 'commit') AS hash
FROM deliveries
WHERE via IN ('hook', 'poll') AND result != 'failed' AND forge_event ->> 'event' IN ('push', 'tag', 'deletion');

-- Triggers keep `excerpts`, `events` and `signature_totals` up to date, and decide nothing.
CREATE TRIGGER sighting_added AFTER INSERT ON sightings BEGIN
    INSERT INTO excerpts (rowid, text, file, test) VALUES (new.id, new.text, new.file, new.test);
END;
CREATE TRIGGER sighting_removed AFTER DELETE ON sightings BEGIN
    INSERT INTO excerpts (excerpts, rowid, text, file, test) VALUES ('delete', old.id, old.text, old.file, old.test);
END;
CREATE TRIGGER events_forgotten AFTER INSERT ON events BEGIN
    DELETE FROM events WHERE id <= new.id - 100000;
END;
CREATE TRIGGER build_queued AFTER INSERT ON builds BEGIN
    INSERT INTO events (kind, project, build, subject, state) VALUES ('build', new.project, new.id, new.id, new.state);
END;
CREATE TRIGGER build_changed AFTER UPDATE OF state, recipe, publish_job ON builds BEGIN
    INSERT INTO events (kind, project, build, subject, state) VALUES ('build', new.project, new.id, new.id, new.state);
END;
CREATE TRIGGER cell_changed AFTER UPDATE OF state ON cells WHEN old.state != new.state BEGIN
    INSERT INTO events (kind, project, build, subject, state)
    SELECT 'cell', project, id, new.id, new.state FROM builds WHERE id = new.build AND publish_job IS NOT new.id;
END;
CREATE TRIGGER regression_opened AFTER INSERT ON regressions BEGIN
    INSERT INTO events (kind, project, subject, state)
    VALUES (iif(new.kind = 'failure', 'regression', 'performance'), new.project, new.id, new.state);
END;
CREATE TRIGGER regression_changed AFTER UPDATE ON regressions
WHEN old.state != new.state OR old.episodes != new.episodes OR old.changes != new.changes BEGIN
    INSERT INTO events (kind, project, subject, state)
    VALUES (iif(new.kind = 'failure', 'regression', 'performance'), new.project, new.id, new.state);
END;
CREATE TRIGGER bisect_changed AFTER UPDATE OF state ON bisects BEGIN
    INSERT INTO events (kind, project, subject, state) VALUES ('bisect', new.project, new.id, new.state);
END;
CREATE TRIGGER sighting_tallied AFTER INSERT ON sightings BEGIN
    INSERT INTO signature_totals VALUES (new.signature, new.project, new.cause, new.category, 1, new.build, new.build, new.id)
    ON CONFLICT DO UPDATE SET category = new.category, builds = builds + 1, first_build = min(first_build, new.build),
                              last_build = max(last_build, new.build), latest = new.id;
END;
CREATE TRIGGER sighting_untallied AFTER DELETE ON sightings BEGIN
    UPDATE signature_totals SET builds = builds - 1,
        first_build = iif(first_build != old.build, first_build, (SELECT min(build) FROM sightings
                          WHERE signature = old.signature AND project = old.project AND cause = old.cause)),
        last_build = iif(last_build != old.build, last_build, (SELECT max(build) FROM sightings
                         WHERE signature = old.signature AND project = old.project AND cause = old.cause)),
        latest = iif(latest != old.id, latest, (SELECT max(id) FROM sightings
                     WHERE signature = old.signature AND project = old.project AND cause = old.cause))
    WHERE signature = old.signature AND project = old.project AND cause = old.cause;
    DELETE FROM signature_totals WHERE signature = old.signature AND builds = 0;
END;
