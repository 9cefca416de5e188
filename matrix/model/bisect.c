#include "matrix/model/bisect.h"

const char *const BISECT_MARK_NAMES[] = {"untried", "good", "bad", "skipped", NULL};
const char *const BISECT_STATE_NAMES[] = {"running",      "found",     "fails-throughout",
                                          "inconclusive", "cancelled", NULL};

void bisect_free(Bisect *bisect)
{
    if (!bisect)
        return;
    g_free(bisect->signature);
    g_free(bisect->step);
    g_free(bisect->test);
    axes_free(bisect->axes);
    g_free(bisect->axis);
    g_ptr_array_unref(bisect->candidates);
    g_free(bisect->summary);
    g_array_unref(bisect->probes);
    g_free(bisect->project);
    g_free(bisect->branch);
    g_free(bisect);
}

const char *bisect_candidate(const Bisect *bisect, int index)
{
    return index < 0 ? NULL : bisect->candidates->pdata[index];
}
