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
