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
