/* Does the long work of a large build's end before the transaction that saves the verdict, so that other
 * writers need not wait for it: reads the cells that the rules will ask for, and compares the kernels. */
#pragma once

#include "daemon/service/performance.h"
#include "matrix/history/comparison.h"
#include "matrix/verdict/build.h"

typedef struct {
    History history;                   /* it has the cells, and no transaction */
    Comparison *with_base;             /* NULL if no cell failed */
    PerformanceJudgement *performance; /* or NULL */
} ReadAhead;

/* Whether the build has so many results that reading ahead is worth it. */
gboolean read_ahead_is_needed(const Build *build);
/* Saves nothing. Returns NULL on an error. */
ReadAhead *read_ahead_new(Store *store, const Build *build, GError **error);
void read_ahead_free(ReadAhead *ahead);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadAhead, read_ahead_free)
