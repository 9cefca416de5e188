#include "runners/job/steps/build_step.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "matrix/recipe/device.h"
#include "matrix/verdict/build_evidence.h"
#include "matrix/verdict/compile_checks.h"
#include "runners/device_code/device_code_reader.h"
#include "runners/job/artifacts.h"
#include "runners/job/build_start.h"
#include "runners/job/env/other_compilers.h"
#include "runners/job/steps/compile_records.h"
#include "runners/job/steps/tracked_files.h"
#include "runners/job/workspace.h"
#include "runners/shim/shim.h"

/* The shim records real paths. With the sandbox off, those that steps are given may hold symlinks. */
static char *as_recorded(const CellEnv *env, const char *path)
{
    char *real = env->job->sandbox.enabled ? NULL : realpath(path, NULL);
    return real ? real : g_strdup(path);
}

static GStrv list_own_folders(const CellEnv *env)
{
    const CellEnvPaths *paths = &env->paths;
    const char *folders[] = {paths->source, paths->home, paths->temporary, paths->wrapper_dir,
                             paths->packages};
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (gsize i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *folder = folders[i] ? as_recorded(env, folders[i]) : NULL;
        if (folder)
            g_strv_builder_add(list, folder);
    }
    /* A toolkit may keep libraries in further folders, as it does CUPTI. One in /usr shares them with the
     * machine. */
    if (env->toolkit && !env->job->sandbox.enabled && !g_str_equal(env->toolkit->root, "/usr"))
        g_strv_builder_add(list, env->toolkit->root);
    /* An image's toolkit also stays where the image has it. */
    if (env->toolkit && env->toolkit->of_image)
        g_strv_builder_add(list, env->toolkit->root + strlen(env->job->inventory->image->root));
    return g_strv_builder_end(list);
}

static CompileRecords *read_records(const CellEnv *env, const BuildTarget *target)
{
    g_autofree char *path = g_build_filename(env->wrapper_dir, WRAPPER_DIR_RECORDS, NULL);
    CompileRecords *records = compile_records_read(path, NULL);
    /* Listing a large checkout takes time, and most builds have no use for it. */
    gboolean needs_tracked = *target->ignore != NULL || records->failed_links->len > 0;
    EACH (const Compile, compile, records->all)
        needs_tracked |= !compile->succeeded;
    g_autofree char *checkout = as_recorded(env, env->paths.source);
    if (needs_tracked)
        tracked_files_mark(env->job->seed, checkout, records->all);
    return records;
}

static gboolean fail_check(const CellAttempt *attempt, const FailedCheck *check)
{
    return step_fail_check(attempt, check->category, check->subject, check->message, check->hint);
}

/* The script may have hidden the compilers' errors, or printed those of probes before them. So they are
 * printed again, and only that copy is judged. */
static gboolean fail_unbuilt(const CellAttempt *attempt, const BuildTarget *target,
                             const CompileRecords *records, const GPtrArray *unbuilt)
{
    g_autoptr(GString) output = g_string_new(NULL);
    EACH (const Compile, compile, unbuilt) {
        job_log_note(attempt->log, "%s never %s, and the step went on",
                     build_target_name_source(target, compile), compile->objects ? "linked" : "compiled");
        if (!g_str_has_suffix(output->str, compile->output))
            g_string_append(output, compile->output);
    }
    g_auto(StepRun) run = {0};
    if (!step_replay_output(attempt, output->str, &run))
        return FALSE;
    run.observed->unbuilt_source = g_utf8_make_valid(build_target_name_source(target, unbuilt->pdata[0]), -1);
    run.observed->unbuilt_is_link = ((const Compile *)unbuilt->pdata[0])->objects != NULL;
    compile_checks_failures(target, records, &run.observed->check);
    return step_conclude(attempt, &run);
}

static gboolean execute(const CellAttempt *attempt, StepRun *run)
{
    CellEnv *env = attempt->env;
    build_start_mark(env->workspace);
    GStrv of_other_steps = env->environment;
    env->environment = other_compilers_add_redirect(env);
    gboolean ran = step_execute(attempt, env->recipe->build, run);
    g_strfreev(env->environment);
    env->environment = of_other_steps;
    return ran;
}

/* Returns the records of a script that passed with the cell's toolchain, else NULL. */
static CompileRecords *run_script(const CellAttempt *attempt, const BuildTarget *target)
{
    step_begin(attempt, STEP_BUILD);
    g_auto(StepRun) run = {0};
    if (!execute(attempt, &run))
        return NULL;
    g_autoptr(CompileRecords) records = read_records(attempt->env, target);
    g_autofree char *replaced = compile_checks_explain_replaced_toolkit(target, records);
    if (replaced && run.observed->exit_reason != EXIT_REASON_CANCELLED) {
        step_end_with_error(attempt, replaced);
        return NULL;
    }
    if (run.observed->exit_reason == EXIT_REASON_EXITED && run.observed->status != 0)
        compile_checks_failures(target, records, &run.observed->check);
    if (!step_conclude(attempt, &run))
        return NULL;

    g_autoptr(GPtrArray) unbuilt = compile_checks_find_unbuilt(target, records);
    g_auto(FailedCheck) check = {0};
    gboolean passed = unbuilt->len > 0
                          ? fail_unbuilt(attempt, target, records, unbuilt)
                          : compile_checks_toolchain(target, records, &check) || fail_check(attempt, &check);
    return passed ? g_steal_pointer(&records) : NULL;
}

static gboolean collect_artifacts(const CellAttempt *attempt)
{
    const CellEnv *env = attempt->env;
    g_autofree char *checkout = g_build_filename(env->workspace, WORKSPACE_SOURCE, NULL);
    g_autoptr(GError) error = NULL;
    if (artifacts_collect(checkout, env->job->source->subdirectory, env->recipe->artifacts,
                          env->job->artifacts, attempt->outcome, &error))
        return TRUE;
    g_autofree char *message = g_strconcat("artifacts: ", error->message, NULL);
    if (error->domain != HEDDLE_ERROR)
        return step_end_with_error(attempt, message);
    return step_fail_check(attempt, CATEGORY_UNKNOWN, message, message,
                           "`artifacts` names files that the build step leaves in the checkout.");
}

static void judge_artifacts(const CellAttempt *attempt, const BuildTarget *target, BuildEvidence *evidence)
{
    const GPtrArray *artifacts = attempt->outcome->artifacts;
    g_autofree ArtifactCode *codes = g_new(ArtifactCode, artifacts->len);
    for (guint i = 0; i < artifacts->len; i++) {
        const Artifact *artifact = artifacts->pdata[i];
        g_autofree char *path = g_build_filename(attempt->env->job->artifacts, artifact->path, NULL);
        codes[i] = (ArtifactCode){artifact->path, device_code_read_file(path)};
    }
    build_evidence_add_artifacts(evidence, target, codes, artifacts->len);
    for (guint i = 0; i < artifacts->len; i++)
        device_code_unref(codes[i].code);
}

/* The cell's evidence is that of its weakest architecture. */
static void record_evidence(const CellAttempt *attempt, const BuildEvidence *evidence)
{
    const CellEnv *env = attempt->env;
    Outcome *outcome = attempt->outcome;
    const Failure *cause = evidence->check.message ? outcome_root_cause(outcome) : NULL;
    g_auto(GStrv) architectures = axes_architectures(env->axes);
    for (guint i = 0; architectures[i]; i++) {
        Evidence level = g_array_index(evidence->architectures, Evidence, i);
        if (env->cross && !env->toolkit->cross_runs)
            level = MIN(level, EVIDENCE_LINK_CHECKED);
        outcome->evidence = i == 0 ? level : MIN(outcome->evidence, level);
        gboolean failed = cause && level == EVIDENCE_NONE;
        if (architectures[1])
            outcome_add_architecture(outcome, architectures[i], failed ? CELL_FAILED : CELL_PASSED, level)
                ->signature = failed ? g_strdup(cause->signature) : NULL;
    }
}

static void explain_partial(const CellAttempt *attempt, const BuildEvidence *evidence)
{
    g_autoptr(GString) reason = g_string_new(NULL);
    EACH (const char, part, evidence->reasons)
        g_string_append_printf(reason, "%s%s", reason->len ? "; " : "", part);
    if (reason->len == 0)
        return;
    job_log_note(attempt->log, "the evidence is partial: %s", reason->str);
    outcome_set_state(attempt->outcome, attempt->outcome->state, "%s", reason->str);
}

gboolean build_step_run(const CellAttempt *attempt, gboolean keep_artifacts)
{
    const CellEnv *env = attempt->env;
    if (!env->recipe->build)
        return !keep_artifacts || collect_artifacts(attempt);
    g_autofree char *project = as_recorded(env, env->project);
    g_auto(GStrv) own_folders = list_own_folders(env);
    const BuildTarget target = {env->axes,
                                env->compiler,
                                env->recipe->verify,
                                (const char *const *)env->recipe->verify_ignore,
                                project,
                                (const char *const *)own_folders,
                                recipe_device_compiler(env->recipe, env->axes)};
    g_autoptr(CompileRecords) records = run_script(attempt, &target);
    if (!records)
        return FALSE;
    g_autoptr(BuildEvidence) evidence = build_evidence_of_compiles(&target, records);
    if (evidence->check.message)
        return fail_check(attempt, &evidence->check);
    if (env->job->sandbox.enabled)
        step_latest(attempt)->reason = compile_records_explain_unisolated(records->cuda);

    gboolean passed = !keep_artifacts || collect_artifacts(attempt);
    if (passed && evidence->architectures->len > 0)
        judge_artifacts(attempt, &target, evidence);
    if (evidence->check.message)
        passed = fail_check(attempt, &evidence->check);
    record_evidence(attempt, evidence);
    if (passed)
        explain_partial(attempt, evidence);
    return passed;
}

gboolean build_step_check_fetch(const CellAttempt *attempt, const CompileRecords *records)
{
    g_auto(FailedCheck) check = {0};
    return compile_checks_fetch(records, &check) || fail_check(attempt, &check);
}
