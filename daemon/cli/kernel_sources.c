#include "daemon/cli/kernel_sources.h"

#include "daemon/cli/api_client.h"
#include "daemon/config/config.h"
#include "matrix/model/cell.h"
#include "matrix/model/error.h"
#include "runners/system/fs.h"

#include <glib/gstdio.h>
#include <stdio.h>

/* The most that the API allows. */
#define KERNELS_PER_PAGE 500

static void cell_kernels_free(CellKernels *cell)
{
    g_free(cell->label);
    kernel_list_free(cell->list);
    g_free(cell);
}

/* `described` has the cell's `axes`, or is NULL. */
static gboolean add_cell(GPtrArray *cells, gint64 id, const json_t *described, const json_t *kernels,
                         const char *origin, GError **error)
{
    const json_t *items = json_object_get(kernels, "items"), *item;
    gboolean valid = json_is_array(items);
    size_t i;
    json_array_foreach (items, i, item)
        valid &= peek_text(item, "name") && peek_text(item, "source") && peek_text(item, "sm");
    if (!valid)
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "%s is not a list of kernels, such as a run's kernels/1.json", origin);
    g_autoptr(Axes) axes = described ? axes_from_json(json_object_get(described, "axes")) : NULL;
    g_autofree char *label = axes ? axes_label(axes) : NULL;
    CellKernels cell = {
        id, label ? g_strdup_printf("Cell %" G_GINT64_FORMAT ", %s", id, label) : g_strdup(origin),
        kernel_list_from_json(kernels)};
    g_ptr_array_add(cells, g_memdup2(&cell, sizeof cell));
    return TRUE;
}

static gboolean add_daemons_cell(GPtrArray *cells, const json_t *cell, GError **error)
{
    gint64 id = decode_integer(cell, "id");
    if (!cell_state_is_final(decode_name(CELL_STATE_NAMES, peek_text(cell, "state"), CELL_QUEUED)))
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                           "cell %" G_GINT64_FORMAT " has not finished; ask again when it has", id);
    g_autofree char *path =
        g_strdup_printf("cells/%" G_GINT64_FORMAT "/kernels?limit=%d", id, KERNELS_PER_PAGE);
    g_autoptr(json_t) kernels = api_client_list(path, error);
    if (!kernels)
        return FALSE;
    json_object_set(kernels, "incomplete",
                    json_object_get(json_object_get(cell, "kernel_counts"), "incomplete"));
    return add_cell(cells, id, cell, kernels, path, error);
}

static gboolean add_build(GPtrArray *cells, gint64 id, GError **error)
{
    g_autoptr(json_t) build = api_client_call("GET", NULL, error, "builds/%" G_GINT64_FORMAT, id);
    size_t i;
    const json_t *cell;
    json_array_foreach (json_object_get(build, "cells"), i, cell)
        if (g_strcmp0(peek_text(cell, "state"), CELL_STATE_NAMES[CELL_UNSUPPORTED]) != 0 &&
            !add_daemons_cell(cells, cell, error))
            return FALSE;
    return build != NULL;
}

static gboolean add_file(GPtrArray *cells, const char *path, GError **error)
{
    g_autofree char *name = g_path_get_basename(path), *folder = g_path_get_dirname(path);
    g_autofree char *manifest_path = g_build_filename(folder, "..", "manifests", name, NULL);
    g_autoptr(json_t) kernels = json_load_file(path, 0, NULL),
                      manifest = json_load_file(manifest_path, 0, NULL);
    return add_cell(cells, g_ascii_strtoll(name, NULL, 10), manifest, kernels, path, error);
}

static int compare_numbered_names(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static gboolean add_run(GPtrArray *cells, const char *folder, GError **error)
{
    g_auto(GStrv) files = fs_glob(folder, "kernels/*.json");
    qsort(files, g_strv_length(files), sizeof *files, compare_numbered_names);
    for (GStrv file = files; *file; file++)
        if (!add_file(cells, *file, error))
            return FALSE;
    return *files || heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                                 "%s is not the folder of a `heddle run` that built a cell", folder);
}

static char *find_latest_run(const char *home)
{
    g_auto(GStrv) folders = fs_glob(home, "runs/*/kernels");
    const char *latest = NULL;
    gint64 latest_time = 0;
    for (GStrv folder = folders; *folder; folder++) {
        GStatBuf status = {0};
        g_stat(*folder, &status);
        gint64 time = status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
        latest = time >= latest_time ? *folder : latest;
        latest_time = MAX(time, latest_time);
    }
    return latest ? g_path_get_dirname(latest) : NULL;
}

static gboolean add_latest_run(GPtrArray *cells, GError **error)
{
    g_autoptr(Config) config = config_load(NULL, error);
    if (!config)
        return FALSE;
    g_autofree char *folder = find_latest_run(config->home);
    if (!folder)
        return heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                           "no `heddle run` has built a cell in %s; run one, or name a cell of the daemon",
                           config->home);
    fprintf(stderr, "From the run in %s\n", folder);
    return add_run(cells, folder, error);
}

static gboolean add_argument(GPtrArray *cells, const char *argument, GError **error)
{
    if (g_ascii_string_to_signed(argument, 10, 1, G_MAXINT64, NULL, NULL)) {
        g_autoptr(json_t) cell = api_client_call("GET", NULL, error, "cells/%s", argument);
        return cell && add_daemons_cell(cells, cell, error);
    }
    if (!g_file_test(argument, G_FILE_TEST_EXISTS))
        return heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                           "%s is neither a cell's id nor a path; to look for a kernel, use --search",
                           argument);
    return g_file_test(argument, G_FILE_TEST_IS_DIR) ? add_run(cells, argument, error)
                                                     : add_file(cells, argument, error);
}

GPtrArray *kernel_sources_load(char **arguments, int count, gint64 build, GError **error)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_kernels_free);
    gboolean loaded = build ? add_build(cells, build, error) : count > 0 || add_latest_run(cells, error);
    for (int i = 0; loaded && i < count; i++)
        loaded = add_argument(cells, arguments[i], error);
    if (loaded && cells->len == 0)
        loaded =
            heddle_fail(error, HEDDLE_ERROR_NOT_FOUND, "build %" G_GINT64_FORMAT " has built no cell", build);
    return loaded ? g_steal_pointer(&cells) : NULL;
}
