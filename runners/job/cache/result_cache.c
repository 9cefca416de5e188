#include "runners/job/cache/result_cache.h"

#include "matrix/model/each.h"
#include "runners/job/artifacts.h"
#include "runners/job/cache/cache_folder.h"
#include "runners/job/cache/cache_key.h"
#include "runners/job/cache/machine_files.h"
#include "runners/job/cache/result_eviction.h"
#include "runners/job/job_log.h"
#include "runners/job/workspace.h"
#include "runners/system/file_tree.h"

#include <glib/gstdio.h>

#define RESULT "result.json"
#define LOG "log"
#define ARTIFACTS "artifacts"

#define MAX_LOG_BYTES (16L * 1024 * 1024)

char *result_cache_key(const Job *job, const Recipe *recipe)
{
    if (job->kind != JOB_BUILD || !job->cache.size || job->untrusted || !job->sandbox.enabled)
        return NULL;
    g_autofree char *hash = cache_key_of_cell(job, recipe);
    return hash ? g_build_filename(CACHE_CELLS, job->source->commit, hash, NULL) : NULL;
}

static gint64 size_of(const char *path)
{
    GStatBuf status;
    return g_stat(path, &status) == 0 ? status.st_size : 0;
}

static gboolean copy_file(const char *from, const char *to)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(from, FALSE, NULL);
    return file && g_file_set_contents_full(to, g_mapped_file_get_contents(file),
                                            (gssize)g_mapped_file_get_length(file), G_FILE_SET_CONTENTS_NONE,
                                            0600, NULL);
}

/* Checks the copy, because another job may be removing the artifacts, and a power cut may have lost their
 * bytes. */
static gboolean copy_artifacts(const Outcome *outcome, const char *from, const char *to)
{
    g_autofree char *parent = g_path_get_dirname(to);
    return outcome->artifacts->len == 0 ||
           (workspace_make_folder(parent, NULL) && file_tree_copy(from, to, NULL) &&
            artifacts_are_intact(to, outcome));
}

static gboolean restore_entry(const Job *job, const char *entry, JobResult *result)
{
    g_autofree char *path = g_build_filename(entry, RESULT, NULL);
    g_autofree char *log = g_build_filename(entry, LOG, NULL);
    g_autofree char *artifacts = g_build_filename(entry, ARTIFACTS, NULL);
    /* If an interrupted attempt has already written to the log, the cached line numbers would be wrong. */
    g_autoptr(json_t) json =
        job->cache.reuse_cells && size_of(job->log) == 0 ? json_load_file(path, 0, NULL) : NULL;
    if (!json || machine_files_changed_since(job, decode_integer(json, "started")))
        return FALSE;
    g_auto(JobResult) kept;
    job_result_from_json(&kept, json);
    if (!copy_artifacts(&kept.outcome, artifacts, job->artifacts) || !artifacts_sync(job->artifacts, NULL) ||
        !copy_file(log, job->log)) {
        workspace_remove(job->artifacts);
        return FALSE;
    }
    job_result_clear(result);
    job_result_from_json(result, json);
    result->outcome.cache = (CacheCounts){0};
    result->outcome.reused_from = reuse_origin_from_json(json_object_get(json, "origin"));
    if (result->manifest) {
        source_free(result->manifest->inputs.source);
        result->manifest->inputs.source = source_copy(job->source);
        /* The recipe may have changed for other cells. */
        g_free(result->manifest->inputs.recipe);
        result->manifest->inputs.recipe = g_strdup(job->recipe);
    }

    const ReuseOrigin *origin = &result->outcome.reused_from;
    g_autofree char *build = reuse_origin_describe(origin);
    g_autofree char *note = g_strdup_printf("not built again: this is the result of cell %" G_GINT64_FORMAT
                                            " of %s, which had the same inputs",
                                            origin->cell, build);
    job_log_append_note(job->log, note);
    return TRUE;
}

/* The cell's folder in the first scope that has one, even if that folder holds no result; or NULL. */
static char *find_entry(const Job *job, const char *key)
{
    for (GStrv scope = job->cache.scopes; *scope; scope++) {
        g_autofree char *entry = cache_folder_path(&job->cache, *scope, key);
        if (g_file_test(entry, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&entry);
    }
    return NULL;
}

gboolean result_cache_lookup(const Job *job, const char *key, JobResult *result)
{
    g_autofree char *entry = find_entry(job, key);
    return entry && restore_entry(job, entry, result);
}

/* A test that fails may be flaky, even if the build step runs it, and whether time or memory runs out depends
 * on what else was running. */
static gboolean is_decided_by_inputs(Category category)
{
    switch (category) {
    case CATEGORY_UNSUPPORTED_GPU_ARCH:
    case CATEGORY_GPU_ARCH_TOO_OLD:
    case CATEGORY_UNSUPPORTED_HOST_COMPILER:
    case CATEGORY_UNSUPPORTED_COMPILER_FLAG:
    case CATEGORY_MISSING_HEADER:
    case CATEGORY_MISSING_DEPENDENCY:
    case CATEGORY_TOOLCHAIN_MISMATCH:
    case CATEGORY_REMOVED_API:
    case CATEGORY_REDEFINITION:
    case CATEGORY_COMPILE_ERROR:
    case CATEGORY_KERNEL_RESOURCES:
    case CATEGORY_LINK_ERROR:
    case CATEGORY_WRONG_TARGET:
    case CATEGORY_OVER_BUDGET:
        return TRUE;
    default:
        return FALSE;
    }
}

static gboolean is_reproducible(const JobResult *result)
{
    const Outcome *outcome = &result->outcome;
    /* The next build may be able to isolate its compiles. */
    for (guint i = 0; result->manifest && i < result->manifest->compiles->len; i++) {
        const Compile *compile = result->manifest->compiles->pdata[i];
        if (compile->succeeded && !compile->isolated)
            return FALSE;
    }
    EACH (const Failure, failure, outcome->failures)
        if (g_strcmp0(failure->step, STEP_BUILD) != 0 || !is_decided_by_inputs(failure->category))
            return FALSE;
    return result->next_action == NEXT_NOTHING &&
           (outcome->state == CELL_PASSED || outcome->state == CELL_FAILED);
}

/* This only makes other builds run the cell again, so even a job that may not write can do it. The folder
 * stays, and hides the results of further scopes. */
static void forget_result(const Job *job, const char *key)
{
    g_autofree char *entry = find_entry(job, key);
    g_autofree char *path = entry ? g_build_filename(entry, RESULT, NULL) : NULL;
    if (path)
        g_unlink(path);
}

void result_cache_store(const Job *job, const char *key, gint64 started, const JobResult *result)
{
    if (!job->cache.writes) {
        forget_result(job, key);
        return;
    }
    g_autofree char *entry = cache_folder_path(&job->cache, job->cache.scopes[0], key);
    if (g_file_test(entry, G_FILE_TEST_EXISTS))
        workspace_remove(entry);
    gint64 max_bytes = job->cache.size / 100 * (100 - CACHE_PERCENT_FOR_COMPILES), bytes = size_of(job->log);
    EACH (const Artifact, artifact, result->outcome.artifacts)
        bytes += artifact->size;
    if (!is_reproducible(result) || size_of(job->log) > MAX_LOG_BYTES ||
        bytes > max_bytes / RESULT_MAX_COMMITS) {
        /* Leave an empty folder. It hides another scope's result, which this newer result has superseded. */
        g_autofree char *superseded = find_entry(job, key);
        if (superseded)
            workspace_make_folder(entry, NULL);
        return;
    }
    g_autofree char *commit = g_path_get_dirname(entry);
    gboolean is_new_commit = !g_file_test(commit, G_FILE_TEST_EXISTS);

    /* result.json is written last, so an entry that has it is complete. If two jobs have the same inputs,
     * only one succeeds in making the folder. */
    g_autofree char *path = g_build_filename(entry, RESULT, NULL);
    g_autofree char *log = g_build_filename(entry, LOG, NULL);
    g_autofree char *artifacts = g_build_filename(entry, ARTIFACTS, NULL);
    g_autoptr(json_t) json = job_result_to_json(result);
    json_object_set_new(json, "started", json_integer(started));
    json_object_set_new(json, "origin", reuse_origin_to_json(&job->cache.self));
    if (workspace_make_folder(commit, NULL) && g_mkdir(entry, 0700) == 0 && copy_file(job->log, log) &&
        copy_artifacts(&result->outcome, job->artifacts, artifacts))
        json_dump_file(json, path, JSON_COMPACT);
    result_eviction_after_store(job->cache.folder, entry, is_new_commit, max_bytes);
}
