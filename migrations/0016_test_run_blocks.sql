-- A row for each run of a test took 22 MiB for a cell of 100,000 tests. Runs keep their ids.
CREATE TABLE test_run_blocks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project INTEGER NOT NULL,
    cell INTEGER NOT NULL REFERENCES cells ON DELETE CASCADE,
    block INTEGER NOT NULL,
    inputs TEXT NOT NULL,
    ran INTEGER NOT NULL,
    passed INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    flaky INTEGER NOT NULL,
    durations TEXT NOT NULL,
    ids TEXT,
    tries ANY
) STRICT;

INSERT INTO test_run_blocks
SELECT first, project, cell, block, inputs, ran, passed, failed, flaky,
       (SELECT json_group_array(duration_ms) FROM (SELECT duration_ms FROM test_runs INDEXED BY sqlite_autoindex_test_runs_1
        WHERE cell = g.cell AND test BETWEEN block * 64 AND block * 64 + 63 AND inputs = g.inputs ORDER BY test)),
       (SELECT json_group_array(id) FROM (SELECT id FROM test_runs INDEXED BY sqlite_autoindex_test_runs_1
        WHERE cell = g.cell AND test BETWEEN block * 64 AND block * 64 + 63 AND inputs = g.inputs ORDER BY test)),
       iif(all_plain, NULL, (SELECT json_group_array(json(tries)) FROM (SELECT tries FROM test_runs INDEXED BY sqlite_autoindex_test_runs_1
        WHERE cell = g.cell AND test BETWEEN block * 64 AND block * 64 + 63 AND inputs = g.inputs ORDER BY test)))
FROM (SELECT min(test_runs.id) AS first, project, cell, test / 64 AS block, inputs, sum(1 << (test % 64)) AS ran,
             sum((state = 'passed') << (test % 64)) AS passed, sum((state = 'failed') << (test % 64)) AS failed,
             sum(flaky << (test % 64)) AS flaky,
             min(tries = json_array(json_object('state', state, 'duration_ms', duration_ms, 'card', NULL, 'message', NULL,
                                                'observed', NULL, 'limit', NULL))) AS all_plain
      FROM test_runs JOIN tests ON tests.id = test GROUP BY cell, test / 64, inputs) AS g;

DELETE FROM sqlite_sequence WHERE name = 'test_run_blocks';
UPDATE sqlite_sequence SET name = 'test_run_blocks' WHERE name = 'test_runs';
DROP TABLE test_runs;

CREATE INDEX test_run_blocks_of_cell ON test_run_blocks (cell, block);
CREATE INDEX test_run_blocks_in_order ON test_run_blocks (project, block, id, ran);
CREATE INDEX test_run_blocks_alike ON test_run_blocks (inputs, block);
CREATE INDEX test_run_blocks_flaky ON test_run_blocks (project, block, flaky) WHERE flaky;

ALTER TABLE projects ADD COLUMN deleted INTEGER NOT NULL DEFAULT 0;
