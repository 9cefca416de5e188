-- The recipe's `paths`, and the builds that it skips.
ALTER TABLE builds ADD COLUMN paths_hash TEXT;
ALTER TABLE builds ADD COLUMN carried_from INTEGER;
CREATE INDEX builds_with_paths ON builds (project) WHERE paths_hash IS NOT NULL;
CREATE INDEX builds_carried ON builds (carried_from) WHERE carried_from IS NOT NULL;
ALTER TABLE commits ADD COLUMN same_as TEXT;
