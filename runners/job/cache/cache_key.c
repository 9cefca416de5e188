#include "runners/job/cache/cache_key.h"

#include "matrix/model/cell_inputs.h"
#include "runners/job/cache/fetch_hash.h"
#include "runners/job/input_workspace.h"
#include "runners/job/workspace.h"
#include "runners/sandbox/root_fs.h"
#include "runners/toolchain/probe_cache.h"
#include "runners/toolchain/toolchains.h"

#include <glob.h>
#include <stdio.h>

/* Each cell checks every mounted file, so their number is limited. */
#define MAX_MOUNTED_FILES 50000

static char *hash_json(json_t *taken)
{
    g_autoptr(json_t) json = taken;
    g_autofree char *text = json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

static json_t *stamp_all(const char *const *paths)
{
    g_autofree char *stamp = probe_cache_key("", paths);
    return json_string(stamp);
}

/* The processor decides what -march=native means, and a cache may be copied or shared between machines. */
static json_t *describe_processor(void)
{
    FILE *processors = fopen("/proc/cpuinfo", "re");
    json_t *lines = json_array();
    char line[8192];
    while (processors && fgets(line, sizeof line, processors) && *line != '\n')
        if (g_str_has_prefix(line, "model") || g_str_has_prefix(line, "flags") ||
            g_str_has_prefix(line, "Features") || g_str_has_prefix(line, "CPU part"))
            json_array_append_new(lines, encode_text(line));
    if (processors)
        fclose(processors);
    return lines;
}

/* A `setup` that runs again may give other files under the same pin. */
static json_t *stamp_root(const Image *image)
{
    return stamp_all(image ? (const char *[]){image->root, NULL} : HOST_ROOT_FS.install_markers);
}

char *cache_key_of_compiles(const Job *job)
{
    /* That stamp differs from node to node. The shim still checks each file that a compile uses. */
    json_t *root = job->cache.node_folder ? json_null() : stamp_root(job->inventory->image);
    return hash_json(json_pack("[s o o I o o]", HEDDLE_VERSION,
                               toolchains_lock_cell(job->inventory, job->axes),
                               encode_variables(job->inventory->host_tools), (json_int_t)job->limits.memory,
                               root, describe_processor()));
}

/* What the commit does not decide in the seed, or NULL if that is not known. The tags matter because `git
 * describe` prints them. A fetch step may have replaced packed-refs with anything, and its hash covers them.
 */
static char *describe_seed(const Job *job, gboolean has_fetch)
{
    if (has_fetch) {
        g_auto(FetchHashes) hashes = fetch_hash_read(job->seed);
        return g_steal_pointer(&hashes.readable);
    }
    g_autofree char *path = g_build_filename(job->seed, WORKSPACE_SOURCE, ".git/packed-refs", NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

static gboolean list_below(const char *path, const char *hidden, GPtrArray *paths)
{
    if (g_strcmp0(path, hidden) == 0)
        return TRUE;
    g_ptr_array_add(paths, g_strdup(path));
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && paths->len <= MAX_MOUNTED_FILES && (name = g_dir_read_name(folder));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        if (g_file_test(inner, G_FILE_TEST_IS_SYMLINK))
            g_ptr_array_add(paths, g_steal_pointer(&inner));
        else
            list_below(inner, hidden, paths);
    }
    return paths->len <= MAX_MOUNTED_FILES;
}

/* A stamp of the machine's files that a step may read. NULL if there are too many. */
static json_t *stamp_host_files(const Job *job)
{
    const SandboxSettings *sandbox = &job->sandbox;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (GStrv mount = sandbox->mounts; mount && *mount; mount++)
        if (!list_below(*mount, sandbox->hidden, paths))
            return NULL;
    for (GStrv folder = sandbox->path; folder && *folder; folder++)
        g_ptr_array_add(paths, g_strdup(*folder));
    glob_t found = {0};
    if (!job->inventory->image)
        glob(HOST_ROOT_FS.python_packages, GLOB_BRACE, NULL, &found);
    for (gsize i = 0; i < found.gl_pathc; i++)
        g_ptr_array_add(paths, g_strdup(found.gl_pathv[i]));
    globfree(&found);
    g_ptr_array_add(paths, NULL);
    return stamp_all((const char *const *)paths->pdata);
}

static char *hash_inputs(const Job *job, const Recipe *recipe)
{
    g_autofree char *settings_hash = recipe_settings_hash(recipe);
    g_autoptr(json_t) lock = toolchains_lock_cell(job->inventory, job->axes);
    CellInputs inputs = {.source = job->source,
                         .axes = job->axes,
                         .settings_hash = settings_hash,
                         .lock = lock,
                         .host_tools = job->inventory->host_tools,
                         .sandbox = job->sandbox.enabled};
    return cell_inputs_hash(&inputs, NULL);
}

char *cache_key_of_cell(const Job *job, const Recipe *recipe)
{
    const Source *source = job->source;
    g_autofree char *seed = describe_seed(job, recipe->fetch != NULL);
    json_t *surroundings = source->commit && !source->edits && seed ? stamp_host_files(job) : NULL;
    if (!surroundings)
        return NULL;
    g_autofree char *compiles = cache_key_of_compiles(job);
    g_autofree char *inputs = hash_inputs(job, recipe);
    /* Reuse skips the work, so beside the inputs the key holds all else that a step could observe. */
    return hash_json(json_pack("[s s o o o o o I I i b]", inputs, compiles, surroundings,
                               stamp_all((const char *[]){"/proc/self/exe", NULL}), encode_text(source->url),
                               encode_text(seed), encode_strv(job->secrets), (json_int_t)job->limits.time,
                               (json_int_t)job->limits.log, job->limits.processes, job->gpu.skip_tests));
}

char *cache_key_of_gpu_test(const Job *job)
{
    /* These reach the step only through its inputs. Any other key counts. */
    static const char *const OTHER_STEPS[] = {"fetch",   "build",  "test",      "artifacts",
                                              "budgets", "verify", "benchmark", "publish"};
    g_autofree char *inputs = input_workspace_read_hash(job->workspace);
    g_autoptr(Recipe) recipe = recipe_parse_for_cell(job->recipe, job->axes, NULL);
    if (!inputs || !recipe)
        return NULL;
    json_t *settings = recipe_settings(recipe);
    for (gsize i = 0; i < G_N_ELEMENTS(OTHER_STEPS); i++)
        json_object_del(settings, OTHER_STEPS[i]);
    return hash_json(json_pack("[s o o o o]", inputs, settings, axes_to_json(job->axes),
                               encode_text(job->source->subdirectory), encode_strv(job->secrets)));
}

char *cache_key_of_machine(const Job *job)
{
    json_t *surroundings = stamp_host_files(job);
    if (!surroundings)
        return NULL;
    g_autofree char *toolchain = cache_key_of_compiles(job);
    return hash_json(json_pack("[s o o I i]", toolchain, surroundings,
                               stamp_all((const char *[]){"/proc/self/exe", NULL}),
                               (json_int_t)job->limits.time, job->limits.processes));
}
