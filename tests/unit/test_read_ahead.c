/* A build with many kernels is judged without the writer. */
#include "daemon/service/finish_build.h"
#include "daemon/service/history_update.h"
#include "daemon/service/record_build_start.h"
#include "daemon/service/trigger.h"
#include "daemon/store/builds.h"
#include "daemon/store/cells.h"
#include "daemon/store/connection.h"
#include "daemon/store/projects.h"
#include "daemon/store/regressions.h"
#include "runners/job/workspace.h"
#include "tests/unit/unit.h"

#define KERNELS 1500

static int begin(void **state)
{
    g_autofree char *folder = g_dir_make_tmp("heddle-XXXXXX", NULL);
    *state = store_open(folder, STORE_TEMPORARY, NULL);
    return !*state || !store_save_project(*state, &(Project){.name = "p", .url = "nowhere"}, NULL);
}

static int end(void **state)
{
    g_autofree char *folder = g_strdup(store_folder(*state));
    store_close(*state);
    workspace_remove(folder);
    return 0;
}

/* Commit N is the child of N - 1. Its build and that build's cell have the id N. Returns the build, not yet
 * finished. */
static Build *run_cell(Store *store, int commit, gint64 spills)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    g_ptr_array_add(cells, cell_new(axes_new()));
    g_autoptr(Source) source = source_new();
    source->ref = g_strdup(BRANCH_PREFIX "main");
    source->commit = g_strdup_printf("%d", commit);
    g_autofree char *ancestry = g_strdup_printf("%d %d\n", commit, commit - 1);
    assert_int_equal(trigger_queue_build(store, 1, &(BuildRequest){0}, NULL), commit);
    assert_true(build_save_plan(store, commit, source, ancestry, NULL, "build: make", cells, NULL));

    g_autoptr(KernelList) list = kernel_list_new();
    for (int i = 0; i < KERNELS; i++) {
        g_autoptr(json_t) json =
            json_pack("{so ss ss}", "name", json_sprintf("gemm<%04d>()", i), "source", "gemm.cu", "sm", "90");
        kernel_list_add_stored(list, json)->figures =
            (KernelFigures){.values = {32, spills, spills, 0, 1024}, .code_hash = 1 + spills};
    }
    g_auto(Outcome) outcome;
    outcome_init(&outcome, CELL_PASSED);
    outcome.kernel_counts = kernel_list_count(list);
    assert_true(store_finish_cell(store, commit, &outcome, NULL, list, NULL));
    Build *build = store_find_build(store, commit, VISIBILITY_ALL, NULL);
    build->state = BUILD_PASSED;
    return build;
}

static int note_kernel_reads(G_GNUC_UNUSED unsigned event, void *count, void *statement,
                             G_GNUC_UNUSED void *text)
{
    *(int *)count += strstr(sqlite3_sql(statement), "SELECT kernels FROM") != NULL;
    return 0;
}

static void trace_writer(Store *store, int *count)
{
    DbConnection *writer = store_acquire_connection(store, TRUE);
    sqlite3_trace_v2(writer->handle, count ? SQLITE_TRACE_STMT : 0, note_kernel_reads, count);
    store_release_connection(store, writer);
}

/* Returns how many chunks of kernels the writer read. */
static int build_commit(Store *store, int commit, gint64 spills)
{
    g_autoptr(Build) build = run_cell(store, commit, spills);
    int reads = 0;
    trace_writer(store, &reads);
    assert_true(build_finish(store, build, NULL));
    trace_writer(store, NULL);
    return reads;
}

static RegressionState state_of_regression(Store *store)
{
    g_autoptr(Regression) regression = store_find_regression(store, 1, VISIBILITY_ALL, NULL);
    assert_non_null(regression);
    return regression->state;
}

TEST(a_regression_of_every_kernel_opens_and_closes_while_the_writer_reads_none)
{
    assert_int_equal(build_commit(*state, 1, 0) + build_commit(*state, 2, 512), 0);
    assert_int_equal(state_of_regression(*state), REGRESSION_OPEN);
    assert_int_equal(build_commit(*state, 3, 0), 0);
    assert_int_equal(state_of_regression(*state), REGRESSION_FIXED);
}

TEST(a_judgement_does_not_undo_what_happened_since_it_was_made)
{
    build_commit(*state, 1, 0);
    build_commit(*state, 2, 512);
    g_autoptr(Build) build = run_cell(*state, 3, 0);
    g_autoptr(ReadAhead) ahead = read_ahead_new(*state, build, NULL);
    assert_int_equal(state_of_regression(*state), REGRESSION_OPEN);
    assert_true(performance_accept(*state, 1, "admin", NULL));

    g_autoptr(Transaction) transaction = transaction_write(*state);
    history_update_finish_build(transaction, build->id, ahead);
    assert_true(transaction_finish(transaction, NULL));
    assert_int_equal(state_of_regression(*state), REGRESSION_ACCEPTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(
            a_regression_of_every_kernel_opens_and_closes_while_the_writer_reads_none, begin, end),
        cmocka_unit_test_setup_teardown(a_judgement_does_not_undo_what_happened_since_it_was_made, begin,
                                        end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
