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

ALTER TABLE outbox ADD COLUMN pull_request TEXT; -- its ref, for a comment
CREATE UNIQUE INDEX outbox_of_pull_request ON outbox (project, pull_request) WHERE pull_request IS NOT NULL;
