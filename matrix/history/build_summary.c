#include "matrix/history/build_summary.h"

void build_summary_free(BuildSummary *summary)
{
    g_free(summary->ref);
    g_free(summary->ref_name);
    g_free(summary->commit);
    g_free(summary->base);
    g_free(summary->tier);
    g_free(summary->cancel_reason);
    g_free(summary);
}
