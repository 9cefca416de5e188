/* A project's history in memory, for tests of the rules in matrix/history/. Commits are named by numbers, and
 * commit N is the child of N - 1 unless a test adds it to the graph itself. */
#pragma once

#include "matrix/history/cell_source.h"
#include "matrix/history/timeline.h"

#define MAIN "refs/heads/main"
#define SIGNATURE "broken"

typedef struct {
    CommitGraph *graph;
    GPtrArray *records;
    GPtrArray *cells; /* the list of Cells of each build; build N is at index N - 1 */
    GPtrArray *summaries;
} FakeHistory;

/* Has the commits up to `commits`, and no builds. */
FakeHistory *fake_history_new(int commits);
void fake_history_free(FakeHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FakeHistory, fake_history_free)

/* `results` has a letter for each cell: p passed, f failed with SIGNATURE, o failed with another signature, e
 * ended in an error, c was cancelled, and - is left out of the build. Cell I has the sm 70 + I, and the id 10
 * * build + I. */
GPtrArray *fake_cells_new(gint64 build, const char *results);
/* Adds a finished build with such cells. It is whole unless it leaves out a cell. `ref` may be NULL. */
BuildRecord *fake_history_build(FakeHistory *history, const char *commit, const char *ref,
                                const char *results);

Timeline *fake_history_timeline(const FakeHistory *history);
CellSource fake_history_cells(FakeHistory *history);
