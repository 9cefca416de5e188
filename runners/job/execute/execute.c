#include "runners/job/execute/execute.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "matrix/plan/plan.h"
#include "runners/job/benchmark_side.h"
#include "runners/job/cache/cache_folder.h"
#include "runners/job/cache/fetch_hash.h"
#include "runners/job/cache/result_cache.h"
#include "runners/job/env/wrapper_dir.h"
#include "runners/job/execute/manifest.h"
#include "runners/job/prepare/base_checkout.h"
#include "runners/job/spare_files.h"
#include "runners/job/steps/benchmark_build.h"
#include "runners/job/steps/budgets.h"
#include "runners/job/steps/build_step.h"
#include "runners/job/steps/built_kernels.h"
#include "runners/job/steps/compile_records.h"
#include "runners/job/steps/declared_inputs.h"
#include "runners/job/steps/fetch_step.h"
#include "runners/job/steps/gpu_test.h"
#include "runners/job/steps/publish_step.h"
#include "runners/job/steps/setup_step.h"
#include "runners/job/steps/step.h"
#include "runners/job/steps/test_step.h"
#include "runners/job/steps/tracked_files.h"
#include "runners/job/workspace.h"
#include "runners/sandbox/supervise.h"
#include "runners/shim/shim.h"

static CompileRecords *read_compiles(const CellEnv *env, CacheCounts *counts)
{
    g_autofree char *path = g_build_filename(env->wrapper_dir, WRAPPER_DIR_RECORDS, NULL);
    return compile_records_read(path, counts);
}

static gboolean meets_budgets(const CellAttempt *attempt)
{
    const CellEnv *env = attempt->env;
    if (env->recipe->budgets->len == 0)
        return TRUE;
    g_autoptr(CompileRecords) records = env->recipe->build ? read_compiles(env, NULL) : NULL;
    return budgets_check(attempt, records ? records->cuda : NULL);
}

/* Before the tests can change anything, since the base runs none. */
static gboolean build_and_save(const CellAttempt *attempt)
{
    const CellEnv *env = attempt->env;
    if (!build_step_run(attempt, TRUE) || !meets_budgets(attempt))
        return FALSE;
    if (env->job->benchmark.save_to)
        benchmark_side_copy(env->workspace, env->job->source, env->recipe->benchmark.step.inputs,
                            env->job->benchmark.save_to);
    return TRUE;
}

static gboolean test(const CellAttempt *attempt)
{
    const CellEnv *env = attempt->env;
    if (!env->recipe->test.run)
        return TRUE;
    if (env->cross && env->toolkit && !env->toolkit->cross_runs) {
        g_autofree char *reason = g_strdup_printf("%s has no %s runtime here, so the programs cannot start",
                                                  env->toolkit->name, env->compiler->cpu);
        step_skip(attempt, STEP_TEST, reason);
        return TRUE;
    }
    g_autofree char *emulator = env->cross ? wrapper_dir_find_emulator(env) : NULL;
    if (env->cross && !emulator)
        return step_end_with_error(attempt,
                                   "the tests of a cross build need qemu; install the qemu-user package");
    return test_step_run(attempt, STEP_TEST, &env->recipe->test, NULL);
}

/* Returns whether the cell is to wait for a card. */
static gboolean wants_card(const CellAttempt *attempt)
{
    const CellEnv *env = attempt->env;
    if (!env->recipe->gpu_test.run)
        return FALSE;
    if (!env->job->gpu.skip_tests && !env->cross)
        return TRUE;
    g_autofree char *other_cpu = g_strdup_printf("a cell for %s cannot use the cards of an %s machine",
                                                 env->compiler->cpu, env->job->inventory->cpu);
    step_skip(attempt, STEP_GPU_TEST, env->cross ? other_cpu : "no card was asked for");
    return FALSE;
}

static CellEnv *set_up_cell_env(const Job *job, const Recipe *recipe, const Axes *axes, GError **error)
{
    workspace_remove(job->workspace);
    return spare_files_fill(job->seed, job->workspace, error)
               ? cell_env_new(job, recipe, axes, job->workspace, error)
               : NULL;
}

static void build_one_architecture(const Job *job, const Recipe *recipe, const char *sm, Outcome *outcome)
{
    g_autoptr(Axes) axes = axes_copy(job->axes);
    axes_set(axes, AXIS_SM, sm);
    g_autoptr(JobLog) discarded_log = job_log_open(NULL, G_MAXINT64, NULL);
    g_autoptr(CellEnv) env = set_up_cell_env(job, recipe, axes, NULL);
    if (env && build_step_run(&(CellAttempt){env, discarded_log, outcome, job_deadline(job)}, FALSE))
        outcome->state = CELL_PASSED;
}

/* The error of a fat build does not say which architecture failed, so build each architecture alone. */
static void find_failing_architectures(const Job *job, const Recipe *recipe, JobLog *log, Outcome *outcome)
{
    g_auto(GStrv) architectures = axes_architectures(job->axes);
    const Failure *cause = outcome->state == CELL_FAILED ? outcome->failures->pdata[0] : NULL;
    if (g_strv_length(architectures) < 2 || !cause || outcome->architectures->len > 0 ||
        cause->category == CATEGORY_TIMEOUT)
        return;
    for (GStrv sm = architectures; *sm && !supervise_is_cancelled(); sm++) {
        g_auto(Outcome) alone;
        outcome_init(&alone, CELL_ERROR);
        build_one_architecture(job, recipe, *sm, &alone);
        const Failure *first = outcome_root_cause(&alone);
        outcome_add_architecture(outcome, *sm, alone.state, alone.evidence)->signature =
            first ? g_strdup(first->signature) : NULL;
        job_log_note(log, "sm_%s alone: %s%s%s", *sm, CELL_STATE_NAMES[alone.state], first ? " with " : "",
                     first ? CATEGORY_NAMES[first->category] : "");
    }
}

static void log_toolchain(const CellEnv *env, JobLog *log)
{
    const Source *source = env->job->source;
    g_autofree char *label = axes_label(env->axes);
    job_log_note(log, "%s, with %s%s and %s %s, at %s%s", label, env->toolkit ? "nvcc " : "no toolkit",
                 env->toolkit ? env->toolkit->version : "", wrapper_dir_compiler_name(env->compiler, FALSE),
                 env->compiler->version, source->commit ? source->commit : "no commit",
                 source->edits ? " with edits" : "");
    const Image *image = env->job->inventory->image;
    if (image)
        job_log_note(log, "in the image %.*s@%s", (int)strcspn(image->reference, "@"), image->reference,
                     peek_text(image->pin, "digest"));
}

static void warn_beside_first_step(const Outcome *outcome, const char *warning)
{
    EACH (Step, step, outcome->steps) {
        if (!warning || g_str_equal(step->name, STEP_FETCH))
            continue;
        char *both = g_strjoin("; ", warning, step->reason, NULL);
        g_free(step->reason);
        step->reason = both;
        return;
    }
}

static gboolean execute_build(const Job *job, const Recipe *recipe, JobLog *log, JobResult *result,
                              GError **error)
{
    g_autoptr(CellEnv) env = set_up_cell_env(job, recipe, job->axes, error);
    if (!env)
        return FALSE;
    log_toolchain(env, log);
    g_autofree char *mismatch = package_set_explain_mismatch(job->inventory->packages);
    if (mismatch)
        job_log_note(log, "%s", mismatch);
    if (recipe->fetch) {
        g_autofree char *fetch_log = g_build_filename(job->seed, WORKSPACE_FETCH_LOG, NULL);
        outcome_add_step(&result->outcome, STEP_FETCH, STEP_PASSED)->line = job_log_line(log);
        job_log_include(log, fetch_log);
    }

    CellAttempt attempt = {env, log, &result->outcome, job_deadline(job)};
    if (build_and_save(&attempt) && test(&attempt)) {
        result->next_action = wants_card(&attempt) ? NEXT_GPU_TEST : NEXT_NOTHING;
        result->outcome.state = result->next_action == NEXT_GPU_TEST ? CELL_RUNNING : CELL_PASSED;
        result->next_line = job_log_line(log);
    }
    g_autoptr(CompileRecords) records = read_compiles(env, &result->outcome.cache);
    EACH (const Compile, compile, records->cuda)
        result->outcome.peak_memory = MAX(result->outcome.peak_memory, compile->peak_memory);
    result->kernels = built_kernels_collect(env, records->cuda);
    built_kernels_remove_copies(env);
    if (result->next_action == NEXT_GPU_TEST && recipe->gpu_test.inputs &&
        !declared_inputs_keep(&attempt, STEP_GPU_TEST, &recipe->gpu_test))
        result->next_action = NEXT_NOTHING;
    warn_beside_first_step(&result->outcome, mismatch);
    result->manifest = manifest_make(env, records->cuda, &result->outcome);
    return TRUE;
}

static gboolean execute_fetch(const Job *job, const Recipe *recipe, JobLog *log, JobResult *result,
                              GError **error)
{
    g_autoptr(CellEnv) env = cell_env_new(job, recipe, job->axes, job->seed, error);
    if (!env || !tracked_files_save(job->seed, error))
        return FALSE;
    CellAttempt attempt = {env, log, &result->outcome, job_deadline(job)};
    g_autoptr(FetchSnapshot) before = fetch_snapshot_take(job->seed);
    gboolean passed = fetch_step_run(&attempt);
    if (passed)
        fetch_hash_record(before, job);
    g_autoptr(CompileRecords) records = read_compiles(env, NULL);
    if (passed && build_step_check_fetch(&attempt, records))
        result->outcome.state = CELL_PASSED;
    result->manifest = manifest_make(env, records->cuda, &result->outcome);
    return TRUE;
}

/* A toolchain may have gone since the cell was planned, while the daemon was down. */
static gboolean can_build(const Job *job, const Recipe *recipe, Outcome *outcome)
{
    g_autoptr(Cell) planned = plan_cell(recipe, job->inventory, job->axes);
    if (planned->outcome.state != CELL_QUEUED)
        outcome_set_state(outcome, planned->outcome.state, "%s", planned->outcome.reason);
    return planned->outcome.state == CELL_QUEUED;
}

/* For a job in which nothing runs, so that it needs no sandbox and no toolchain. */
static Manifest *make_bare_manifest(const Job *job, const Recipe *recipe, const Outcome *outcome)
{
    g_autoptr(GPtrArray) no_compiles = g_ptr_array_new();
    return manifest_make(
        &(CellEnv){.job = job, .recipe = recipe, .axes = job->axes, .environment = (char *[]){NULL}},
        no_compiles, outcome);
}

static gboolean execute_base_fetch(const Job *job, const Recipe *head, JobLog *log, JobResult *result,
                                   GError **error)
{
    g_auto(BaseCheckout) base = {0};
    g_autoptr(GError) problem = NULL;
    if (!base_checkout_make(job, head, &base, &problem)) {
        gboolean is_broken = g_error_matches(problem, HEDDLE_ERROR, HEDDLE_ERROR_RECIPE);
        outcome_set_state(&result->outcome, is_broken ? CELL_FAILED : CELL_ERROR, "%s", problem->message);
        return TRUE;
    }
    Job of_base = *job;
    of_base.source = base.source;
    of_base.recipe = base.recipe_text;
    of_base.untrusted = base.untrusted;
    if (!base.recipe->fetch) {
        result->outcome.state = CELL_PASSED;
        result->manifest = make_bare_manifest(&of_base, base.recipe, &result->outcome);
        return TRUE;
    }
    job_log_note(log, "fetching for the base, at %s", base.source->commit);
    return can_build(job, head, &result->outcome) ? execute_fetch(&of_base, base.recipe, log, result, error)
                                                  : TRUE;
}

static void report_failed_setup(const Job *job, const Recipe *recipe, JobLog *log, JobResult *result)
{
    /* Nothing runs, so the cell needs no sandbox and no toolchain. */
    CellEnv env = {.job = job, .recipe = recipe, .axes = job->axes, .environment = (char *[]){NULL}};
    setup_step_replay(&(CellAttempt){&env, log, &result->outcome, 0}, job->inventory->image->setup_failure);
    result->manifest = make_bare_manifest(job, recipe, &result->outcome);
}

static gboolean execute(const Job *job, JobResult *result, GError **error)
{
    g_autoptr(Recipe) recipe = recipe_parse_for_cell(job->recipe, job->axes, error);
    if (recipe && job->kind == JOB_GPU_TEST)
        return gpu_test_execute(job, recipe, result, error);
    if (recipe && job->seed_from && !workspace_copy(job->seed_from, job->seed, error))
        return FALSE;
    g_autoptr(JobLog) log = recipe ? job_log_open(job->log, job->limits.log, error) : NULL;
    if (!log)
        return FALSE;
    if (job->benchmark.checkout)
        return execute_base_fetch(job, recipe, log, result, error);
    if (!can_build(job, recipe, &result->outcome))
        return TRUE;
    if (job->inventory->image && job->inventory->image->setup_failure) {
        report_failed_setup(job, recipe, log, result);
        return TRUE;
    }
    if (job->kind == JOB_PUBLISH)
        return publish_step_execute(job, recipe, log, &result->outcome, error);
    if (job->kind == JOB_FETCH)
        return execute_fetch(job, recipe, log, result, error);
    if (job->benchmark.active)
        return benchmark_build_execute(job, recipe, log, result, error);

    g_autoptr(GArray) scope_locks = cache_folder_lock(&job->cache);
    g_autofree char *key = result_cache_key(job, recipe);
    if (key && result_cache_lookup(job, key, result))
        return TRUE;
    gint64 started = g_get_real_time();
    gboolean done = execute_build(job, recipe, log, result, error);
    find_failing_architectures(job, recipe, log, &result->outcome);
    if (result->next_action == NEXT_NOTHING) {
        spare_files_keep(job->workspace);
        workspace_remove(job->workspace);
    }
    if (key && !supervise_is_cancelled())
        result_cache_store(job, key, started, result);
    if (job->cache.size && job->cache.writes)
        cache_folder_prune(job->cache.folder, NULL);
    if (job->cache.writes && result->outcome.cache.misses)
        cache_folder_trim(&job->cache);
    return done;
}

void job_execute(const Job *job, JobResult *result)
{
    job_result_from_json(result, job->gpu.built);
    result->outcome.state = CELL_ERROR;
    result->outcome.in_image = job->inventory->image != NULL;
    result->next_action = NEXT_NOTHING;
    supervise_prepare();
    g_autoptr(GError) error = NULL;
    if (!execute(job, result, &error))
        outcome_set_state(&result->outcome, CELL_ERROR, "%s", error->message);
    /* SIGTERM also kills the programs that set up the cell's environment, which looks like an error. */
    if (result->outcome.state == CELL_ERROR && supervise_is_cancelled())
        outcome_set_state(&result->outcome, CELL_CANCELLED, "stopped");
}
