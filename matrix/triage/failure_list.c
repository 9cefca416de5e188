#include "matrix/triage/failure_list.h"

#include "matrix/model/each.h"

typedef struct {
    const Finding *finding;
    const TrackedTest *test; /* or NULL */
} ListedFinding;

static int compare_entries(gconstpointer first, gconstpointer second)
{
    const Finding *a = ((const ListedFinding *)first)->finding, *b = ((const ListedFinding *)second)->finding;
    int order = (b->rank == RANK_DECISIVE) - (a->rank == RANK_DECISIVE);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

/* After a fault on the card, every later CUDA call of the process fails in the same way. So the first test
 * case with such a fault caused it, and the later cases of the same program take its signature. */
static gboolean follows_gpu_fault(const ListedFinding *entry, const ListedFinding *earlier)
{
    return entry->test && earlier->test && !entry->test->is_program && !earlier->test->is_program &&
           entry->test->program == earlier->test->program && entry->finding->rule->per == PER_PLACE &&
           !entry->finding->rule->certain && entry->finding->category == CATEGORY_GPU_MEMORY_ERROR &&
           earlier->finding->category == CATEGORY_GPU_MEMORY_ERROR;
}

static gboolean is_listed(const GPtrArray *failures, const Failure *failure)
{
    EACH (const Failure, listed, failures)
        if (g_str_equal(listed->signature, failure->signature) &&
            (!failure->test || !g_strcmp0(listed->test, failure->test)))
            return TRUE;
    return FALSE;
}

static Failure *failure_of(const ListedFinding *entry, const Axes *axes)
{
    const TrackedTest *test = entry->test;
    g_autofree char *name = test ? tracked_test_full_name(test) : NULL;
    return finding_to_failure(entry->finding, name, test && test->is_program, axes);
}

static Failure *failure_at(const GArray *entries, guint index, const Axes *axes)
{
    const ListedFinding *entry = &g_array_index(entries, ListedFinding, index);
    Failure *failure = failure_of(entry, axes);
    for (const ListedFinding *earlier = entry - index; earlier < entry; earlier++)
        if (follows_gpu_fault(entry, earlier)) {
            g_autoptr(Failure) first = failure_of(earlier, axes);
            g_free(failure->signature);
            failure->signature = g_steal_pointer(&first->signature);
            break;
        }
    return failure;
}

GPtrArray *failure_list_make(FindingSet *finding_set, TestTracker *test_tracker, const Axes *axes,
                             gboolean log_failed, gint64 last_line)
{
    g_autoptr(GPtrArray) tests = test_tracker_finish(test_tracker, log_failed);
    g_autoptr(GPtrArray) findings = finding_set_finish(finding_set, tests->len > 0, last_line);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(ListedFinding));
    EACH (const TrackedTest, test, tests)
        g_array_append_vals(entries, &(ListedFinding){test->best, test}, 1);
    EACH (const Finding, finding, findings)
        g_array_append_vals(entries, &(ListedFinding){finding, NULL}, 1);
    g_array_sort(entries, compare_entries);

    GPtrArray *failures = g_ptr_array_new_with_free_func((GDestroyNotify)failure_free);
    for (guint i = 0; i < entries->len && failures->len < TRIAGE_MAX_FAILURES; i++) {
        g_autoptr(Failure) failure = failure_at(entries, i, axes);
        if (!is_listed(failures, failure))
            g_ptr_array_add(failures, g_steal_pointer(&failure));
    }
    return failures;
}
