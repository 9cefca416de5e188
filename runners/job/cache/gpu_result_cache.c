/* An entry is a folder beside the cells of the commit that ran the tests, and is evicted with them. */
#include "runners/job/cache/gpu_result_cache.h"

#include "runners/job/cache/cache_folder.h"
#include "runners/job/cache/cache_key.h"
#include "runners/job/cache/result_eviction.h"
#include "runners/job/input_workspace.h"
#include "runners/job/workspace.h"
#include "runners/system/fs.h"

#include <glib/gstdio.h>

#define PASS "pass.json"
#define FAILED "failed"

/* Of all the passes that one job gets. */
#define MAX_BYTES (32L << 20)

gboolean gpu_result_cache_applies(const Job *job)
{
    /* With no sandbox, nothing keeps a step to its inputs. */
    g_autofree char *hash = job->cache.size && job->sandbox.enabled && !job->untrusted
                                ? input_workspace_read_hash(job->workspace)
                                : NULL;
    return hash != NULL;
}

static char *name_entry(const Job *job)
{
    g_autofree char *key = gpu_result_cache_applies(job) ? cache_key_of_gpu_test(job) : NULL;
    return key ? g_strconcat("gpu-", key, NULL) : NULL;
}

static GStrv list_entries(const Job *job, const char *name)
{
    g_autoptr(GStrvBuilder) entries = g_strv_builder_new();
    g_autofree char *pattern = g_build_filename("*", name, NULL);
    for (GStrv scope = job->cache.scopes; *scope; scope++) {
        g_autofree char *cells = cache_folder_path(&job->cache, *scope, CACHE_CELLS);
        g_auto(GStrv) found = fs_glob(cells, pattern);
        g_strv_builder_addv(entries, (const char **)found);
    }
    return g_strv_builder_end(entries);
}

static gboolean has_failed(GStrv entries)
{
    for (; *entries; entries++)
        if (fs_exists(*entries, FAILED))
            return TRUE;
    return FALSE;
}

json_t *gpu_result_cache_find(const Job *job)
{
    json_t *passes = json_array();
    g_autofree char *name = job->cache.reuse_cells ? name_entry(job) : NULL;
    g_auto(GStrv) entries = name ? list_entries(job, name) : NULL;
    if (!entries || has_failed(entries))
        return passes;
    gint64 bytes = 0;
    for (GStrv entry = entries; *entry; entry++) {
        g_autofree char *path = g_build_filename(*entry, PASS, NULL);
        GStatBuf status;
        if (g_stat(path, &status) == 0 && (bytes += status.st_size) <= MAX_BYTES)
            json_array_append_new(passes, json_load_file(path, 0, NULL));
    }
    return passes;
}

static void write_file(const char *entry, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(entry, name, NULL);
    g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}

static void add_entry(const Job *job, const char *name, const char *file, const char *text)
{
    g_autofree char *cells = cache_folder_path(&job->cache, job->cache.scopes[0], CACHE_CELLS);
    g_autofree char *commit = g_build_filename(cells, job->source->commit ?: "no-commit", NULL);
    g_autofree char *entry = g_build_filename(commit, name, NULL);
    gboolean is_new_commit = !g_file_test(commit, G_FILE_TEST_EXISTS);
    if (!workspace_make_folder(entry, NULL))
        return;
    write_file(entry, file, text);
    result_eviction_after_store(job->cache.folder, entry, is_new_commit,
                                job->cache.size / 100 * (100 - CACHE_PERCENT_FOR_COMPILES));
}

/* This only makes other builds run the tests, so a job may do it in scopes that it cannot write. The pass is
 * removed first, which works on a full disk too. */
static void mark_as_failed(GStrv entries)
{
    for (; *entries; entries++) {
        g_autofree char *pass = g_build_filename(*entries, PASS, NULL);
        g_unlink(pass);
        write_file(*entries, FAILED, "");
    }
}

void gpu_result_cache_store(const Job *job, const json_t *record)
{
    g_autofree char *name = record ? name_entry(job) : NULL;
    if (!name)
        return;
    g_autoptr(GArray) scope_locks = cache_folder_lock(&job->cache);
    g_auto(GStrv) entries = list_entries(job, name);
    /* A pass after a failure with the same inputs is flaky too. */
    if (json_is_false(record) || has_failed(entries)) {
        mark_as_failed(entries);
        if (job->cache.writes)
            add_entry(job, name, FAILED, "");
        return;
    }
    g_autofree char *text = job->cache.writes ? encode_document(record) : NULL;
    if (text && strlen(text) <= MAX_BYTES)
        add_entry(job, name, PASS, text);
}
