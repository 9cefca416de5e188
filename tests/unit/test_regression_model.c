/* Random histories go through the real store, which must agree with a model of the rules after each build. */
#include "daemon/service/finish_build.h"
#include "daemon/service/record_build_start.h"
#include "daemon/service/trigger.h"
#include "daemon/store/builds.h"
#include "daemon/store/projects.h"
#include "daemon/store/regressions.h"
#include "runners/job/workspace.h"
#include "tests/unit/unit.h"

#define SEEDS 110
#define BUILDS 14
#define CELLS 4
/* This cell has `cuda: none`, and so no sm and no gpu_test. It has a var that the others lack. */
#define HOST_CELL 0

typedef enum {
    ABSENT,
    PASSES,
    NO_CARD,
    NO_GPU_STEP, /* it passes, and an override or `cuda: none` has dropped its gpu_test */
    FAILS_BUILD,
    FAILS_GPU,
    ERRS,
    IS_CANCELLED
} Fate;

/* Commit 0 is the root, which is never built. */
typedef struct {
    int parents[BUILDS + 1];
    int commits[BUILDS]; /* of each build */
    Fate fates[BUILDS][CELLS];
    gint64 ids[BUILDS];
    gboolean finished[BUILDS];
} Story;

/* A build, or -1. */
typedef struct {
    int last_good, first_bad, fixed_in;
    gboolean open;
} Expected;

static const char *hash_of(int commit)
{
    g_autofree char *hash = g_strdup_printf("%040d", commit);
    return g_intern_string(hash);
}

static void make_up(Story *story, GRand *random, gboolean force_pushes)
{
    Fate truth[CELLS] = {PASSES, PASSES, PASSES, PASSES};
    int newcomer = g_rand_int_range(random, 0, BUILDS);
    for (int build = 0, tip = 0; build < BUILDS; build++) {
        for (int drop = force_pushes ? g_rand_int_range(random, -6, 3) : 0; drop > 0; drop--)
            tip = story->parents[tip];
        if (!tip || g_rand_int_range(random, 0, 5) > 0) {
            story->parents[build + 1] = tip;
            tip = build + 1;
        }
        story->commits[build] = tip;
        for (int cell = 0; cell < CELLS; cell++) {
            static const Fate TRUTHS[] = {PASSES, PASSES, PASSES, FAILS_BUILD, FAILS_GPU};
            static const Fate MISHAPS[] = {ABSENT, NO_CARD, NO_GPU_STEP, ERRS, IS_CANCELLED};
            if (g_rand_int_range(random, 0, 3) == 0)
                truth[cell] = TRUTHS[g_rand_int_range(random, 0, G_N_ELEMENTS(TRUTHS))];
            guint mishap = g_rand_int_range(random, 0, 14);
            story->fates[build][cell] = cell == CELLS - 1 && build < newcomer ? ABSENT
                                        : mishap < G_N_ELEMENTS(MISHAPS)      ? MISHAPS[mishap]
                                                                              : truth[cell];
        }
        Fate *host = &story->fates[build][HOST_CELL];
        if (*host == PASSES || *host == NO_CARD || *host == FAILS_GPU)
            *host = NO_GPU_STEP;
    }
}

static gboolean spares(Fate fate, Fate fault)
{
    return fate == PASSES ||
           (fault == FAILS_BUILD && (fate == NO_CARD || fate == NO_GPU_STEP || fate == FAILS_GPU));
}

static gboolean drops(Fate fate, Fate fault)
{
    return fate == NO_GPU_STEP && fault == FAILS_GPU;
}

static Axes *axes_of(int cell)
{
    Axes *axes = axes_new();
    axes_set(axes, AXIS_CUDA, cell == HOST_CELL ? CUDA_NONE : "13.0");
    axes_set(axes, cell == HOST_CELL ? "task" : AXIS_SM, (const char *[]){"lint", "75", "80", "90"}[cell]);
    return axes;
}

static gboolean counts(const Story *story, int build)
{
    gboolean verdict = FALSE;
    for (int cell = 0; cell < CELLS; cell++)
        verdict |= story->fates[build][cell] >= PASSES && story->fates[build][cell] <= FAILS_GPU;
    return verdict && story->finished[build];
}

/* The builds of the newest build's commit and its ancestors, oldest commit first. */
static int line_up(const Story *story, int *line)
{
    int newest = BUILDS - 1, length = 0;
    while (newest >= 0 && !counts(story, newest))
        newest--;
    gboolean on_branch[BUILDS + 1] = {0};
    for (int commit = newest < 0 ? 0 : story->commits[newest]; commit; commit = story->parents[commit])
        on_branch[commit] = TRUE;
    for (int commit = 1; commit <= BUILDS; commit++)
        for (int build = 0; build < BUILDS; build++)
            if (on_branch[commit] && story->commits[build] == commit && counts(story, build))
                line[length++] = build;
    return length;
}

/* The place where the cell last passed, if it has failed since and that is its last word up to `end`. */
static int fell_from(const Story *story, const int *line, int end, int cell, Fate fault)
{
    gboolean failed = FALSE;
    for (int at = end; at >= 0; at--) {
        if (spares(story->fates[line[at]][cell], fault))
            return failed ? at : -1;
        if (drops(story->fates[line[at]][cell], fault))
            return -1;
        failed |= story->fates[line[at]][cell] == fault;
    }
    return -1;
}

static Expected model(const Story *story, Fate fault)
{
    int line[BUILDS], length = line_up(story, line);
    Expected expected = {-1, -1, -1, FALSE};
    gboolean holds_open[CELLS] = {0};
    for (int at = 0; at < length; at++) {
        const Fate *fates = story->fates[line[at]];
        gboolean fixed = FALSE, dropped = FALSE, open = FALSE;
        for (int cell = 0; cell < CELLS; cell++) {
            fixed |= holds_open[cell] && spares(fates[cell], fault);
            dropped |= holds_open[cell] && drops(fates[cell], fault);
        }
        int from = -1;
        for (int cell = 0; cell < CELLS; cell++) {
            int fell = fell_from(story, line, at, cell, fault);
            from = MAX(from, fell);
            /* When a failing cell loses the step, any cell that still fails takes its place. */
            holds_open[cell] =
                fell >= 0 || (dropped && fates[cell] == fault) ||
                (holds_open[cell] && !spares(fates[cell], fault) && !drops(fates[cell], fault));
            open |= holds_open[cell];
        }
        if (open && !expected.open)
            expected = (Expected){line[from], line[at], -1, TRUE};
        if (!open && fixed)
            expected.fixed_in = line[at];
        expected.open = open;
    }
    return expected;
}

static void play_out(Outcome *outcome, Fate fate)
{
    outcome->state = fate == ERRS           ? CELL_ERROR
                     : fate == IS_CANCELLED ? CELL_CANCELLED
                     : fate >= FAILS_BUILD  ? CELL_FAILED
                                            : CELL_PASSED;
    outcome_add_step(outcome, STEP_BUILD, fate == FAILS_BUILD ? STEP_FAILED : STEP_PASSED);
    if (fate != FAILS_BUILD && fate != NO_GPU_STEP)
        outcome_add_step(outcome, STEP_GPU_TEST,
                         fate == PASSES      ? STEP_PASSED
                         : fate == FAILS_GPU ? STEP_FAILED
                                             : STEP_SKIPPED);
    if (outcome->state != CELL_FAILED)
        return;
    const char *step = fate == FAILS_BUILD ? STEP_BUILD : STEP_GPU_TEST;
    Failure *failure = g_new(Failure, 1);
    *failure = (Failure){.signature = g_strdup(step), .text = g_strdup("error"), .step = g_strdup(step)};
    g_ptr_array_add(outcome->failures, failure);
}

static void plan(Store *store, gint64 project, Story *story, int build)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    for (int at = 0; at < CELLS; at++) {
        if (story->fates[build][at] == ABSENT)
            continue;
        Cell *cell = cell_new(axes_of(at));
        play_out(&cell->outcome, story->fates[build][at]);
        g_ptr_array_add(cells, cell);
        g_ptr_array_add(wanted, cell->axes);
    }
    g_autoptr(Source) source = source_new();
    source->ref = g_strdup("refs/heads/main");
    source->commit = g_strdup(hash_of(story->commits[build]));
    g_autofree char *ancestry =
        g_strdup_printf("%s %s\n", source->commit, hash_of(story->parents[story->commits[build]]));
    story->ids[build] =
        trigger_queue_build(store, project, &(BuildRequest){.ref = "main", .cells = wanted}, NULL);
    assert_true(
        build_save_plan(store, story->ids[build], source, ancestry, NULL, "build: make", cells, NULL));
}

static void finish(Store *store, Story *story, int at)
{
    g_autoptr(Build) build = store_find_build(store, story->ids[at], VISIBILITY_ALL, NULL);
    build->state = build_verdict(build->cells, REQUIRE_NONE, &build->reason);
    assert_true(build_finish(store, build, NULL));
    story->finished[at] = TRUE;
}

static Regression *find_regression(Store *store, gint64 project, Fate fault)
{
    RegressionFilter filter = {.project = project,
                               .signature = fault == FAILS_BUILD ? STEP_BUILD : STEP_GPU_TEST};
    g_autoptr(GPtrArray) found =
        store_list_regressions(store, &filter, VISIBILITY_ALL, &(Page){G_MAXINT64, 5}, NULL);
    assert_in_range(found->len, 0, 1);
    return found->len ? g_ptr_array_steal_index(found, 0) : NULL;
}

static char *describe(const char *good, const char *bad, const char *fix)
{
    return g_strdup_printf("%s..%s, fixed in %s", good ? good : "-", bad ? bad : "-", fix ? fix : "-");
}

static const char *commit_of(const Story *story, int build)
{
    return build < 0 ? NULL : hash_of(story->commits[build]);
}

static void assert_agrees(const Story *story, Expected expected, const Regression *found, guint32 seed)
{
    g_autofree char *wanted =
        describe(commit_of(story, expected.last_good), commit_of(story, expected.first_bad),
                 commit_of(story, expected.fixed_in));
    const Episode *episode = found ? regression_latest_episode(found) : &(Episode){0};
    g_autofree char *got = describe(episode->last_good, episode->first_bad, episode->fixed_in);
    if (!g_str_equal(wanted, got))
        fail_msg("seed %u: the model says %s, and the store %s", seed, wanted, got);
}

static gboolean is_open(const Regression *regression)
{
    return regression && regression->state == REGRESSION_OPEN;
}

/* `where` must select each cell whose last word is the failure, and no cell whose last word is a pass.
 * Returns whether there was a `where` to check. */
static gboolean check_where(const Story *story, const Regression *found, Fate fault, guint32 seed)
{
    if (!is_open(found) || !found->where)
        return FALSE;
    int line[BUILDS], length = line_up(story, line);
    for (int cell = 0; cell < CELLS; cell++) {
        Fate last = ABSENT;
        for (int at = 0; at < length; at++) {
            Fate fate = story->fates[line[at]][cell];
            last = fate == fault || spares(fate, fault) || drops(fate, fault) ? fate : last;
        }
        g_autoptr(Axes) axes = axes_of(cell);
        if (selector_matches(found->where, axes) ? spares(last, fault) : last == fault)
            fail_msg("seed %u: where is wrong about cell %d", seed, cell);
    }
    return TRUE;
}

static gboolean may_close(const Story *story, int build, Fate fault)
{
    for (int cell = 0; cell < CELLS; cell++)
        if (spares(story->fates[build][cell], fault) || drops(story->fates[build][cell], fault))
            return TRUE;
    return FALSE;
}

static gint64 begin(Store *store, Story *story, GRand *random, guint32 seed, gboolean force_pushes)
{
    g_autofree char *name = g_strdup_printf("%u-%d", seed, force_pushes);
    Project project = {.name = name, .url = "nowhere"};
    assert_true(store_save_project(store, &project, NULL));
    make_up(story, random, force_pushes);
    for (int build = 0; build < BUILDS; build++)
        plan(store, project.id, story, build);
    return project.id;
}

static void builds_that_finish_in_any_order_give_the_models_regressions(void **store)
{
    int opened = 0, fixed = 0, dropped = 0, located = 0;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Story story = {0};
        gint64 project = begin(*store, &story, random, seed, FALSE);
        for (int left = BUILDS; left > 0; left--) {
            int build = g_rand_int_range(random, 0, BUILDS);
            while (story.finished[build])
                build = (build + 1) % BUILDS;
            finish(*store, &story, build);
            for (Fate fault = FAILS_BUILD; fault <= FAILS_GPU; fault++) {
                g_autoptr(Regression) found = find_regression(*store, project, fault);
                Expected expected = model(&story, fault);
                /* A build that finishes late may show that a cell lacked the step between its pass and its
                 * failure. The regression that was opened then stays in the store, closed. */
                if (expected.first_bad >= 0)
                    assert_agrees(&story, expected, found, seed);
                else if (found)
                    assert_int_equal(fault, FAILS_GPU);
                assert_int_equal(is_open(found), expected.open);
                located += check_where(&story, found, fault, seed);
                opened += is_open(found);
                fixed += found && found->state == REGRESSION_FIXED;
                dropped += found && found->state == REGRESSION_DROPPED;
            }
        }
    }
    assert_true(opened > SEEDS && fixed > SEEDS && dropped > 0 && located > SEEDS);
}

static void a_force_push_neither_opens_nor_closes_one_without_evidence(void **store)
{
    int lingered = 0;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Story story = {0};
        gint64 project = begin(*store, &story, random, seed, TRUE);
        gboolean was_open[FAILS_GPU + 1] = {0};
        for (int build = 0; build < BUILDS; build++) {
            finish(*store, &story, build);
            for (Fate fault = FAILS_BUILD; fault <= FAILS_GPU; fault++) {
                g_autoptr(Regression) found = find_regression(*store, project, fault);
                Expected expected = model(&story, fault);
                if (expected.open)
                    assert_agrees(&story, expected, found, seed);
                else if (is_open(found) ? !was_open[fault]
                                        : was_open[fault] && !may_close(&story, build, fault))
                    fail_msg("seed %u: build %d changed the state with no evidence", seed, build);
                else
                    lingered += is_open(found);
                was_open[fault] = is_open(found);
            }
        }
    }
    assert_true(lingered > 0);
}

static int open_store(void **store)
{
    g_autofree char *folder = g_dir_make_tmp("heddle-XXXXXX", NULL);
    return !(*store = store_open(folder, STORE_TEMPORARY, NULL));
}

static int close_store(void **store)
{
    g_autofree char *folder = g_strdup(store_folder(*store));
    store_close(*store);
    workspace_remove(folder);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(builds_that_finish_in_any_order_give_the_models_regressions),
        cmocka_unit_test(a_force_push_neither_opens_nor_closes_one_without_evidence),
    };
    return cmocka_run_group_tests(tests, open_store, close_store);
}
