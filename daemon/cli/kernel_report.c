#include "daemon/cli/kernel_report.h"

#include "daemon/cli/output.h"
#include "daemon/store/kernels.h"
#include "matrix/model/cell.h"
#include "matrix/model/each.h"
#include "matrix/model/kernel_name.h"
#include "matrix/model/text.h"
#include "runners/job/workspace.h"
#include "runners/system/fs.h"

#define MAX_KERNELS_SHOWN 10
/* Further groups show only their counts. */
#define MAX_GROUPS_WITH_NAMES 3

char *kernel_report_path(const char *folder, gint64 cell)
{
    return g_strdup_printf("%s/kernels/%" G_GINT64_FORMAT ".json", folder, cell);
}

static gboolean save_cell(Store *store, const Cell *cell, const char *folder, GError **error)
{
    g_autoptr(KernelList) list = store_find_kernels(store, cell->id, error);
    g_autofree char *path = kernel_report_path(folder, cell->id), *parent = g_path_get_dirname(path);
    if (!list || !workspace_make_folder(parent, error))
        return FALSE;
    g_autoptr(json_t) json =
        json_pack("{so so*}", "items", encode_list(list->kernels, (Encoder)kernel_to_json), "incomplete",
                  cell->outcome.kernel_counts.incomplete ? json_true() : NULL);
    return json_dump_file(json, path, JSON_INDENT(2)) == 0 || fs_fail(error, "write", path);
}

gboolean kernel_report_save(Store *store, const GPtrArray *cells, const char *folder, GError **error)
{
    EACH (const Cell, cell, cells)
        if (outcome_find_step(&cell->outcome, STEP_BUILD) && !save_cell(store, cell, folder, error))
            return FALSE;
    return TRUE;
}

/* Cells of which the report would say the same. */
typedef struct {
    const Cell *first;
    guint cells;
    char *counts; /* "41 of 57 kernels ran" */
    char *names;  /* a line for each of the first kernels that did not run */
} CellGroup;

static void cell_group_free(CellGroup *group)
{
    g_free(group->counts);
    g_free(group->names);
    g_free(group);
}

static char *describe_counts(const KernelCounts *counts)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GINT64_FORMAT " of %s%" G_GINT64_FORMAT " kernel%s ran", counts->ran,
                    counts->incomplete ? "at least " : "", counts->built, text_plural(counts->built));
    gint64 unknown = counts->built - counts->ran - counts->not_run;
    if (unknown > 0)
        g_string_append_printf(text, " (and %" G_GINT64_FORMAT " more may have)", unknown);
    return g_string_free(text, FALSE);
}

static char *list_not_run(const Cell *cell, const char *folder)
{
    g_autofree char *path = kernel_report_path(folder, cell->id);
    g_autoptr(json_t) json = json_load_file(path, 0, NULL);
    g_autoptr(KernelList) list = kernel_list_from_json(json);
    g_autoptr(GPtrArray) not_run = list ? kernel_list_find_not_run(list) : g_ptr_array_new();
    GString *lines = g_string_new(NULL);
    for (guint i = 0; i < MIN(not_run->len, MAX_KERNELS_SHOWN); i++) {
        const Kernel *kernel = not_run->pdata[i];
        g_autofree char *name = kernel_name_shorten(kernel->name);
        g_string_append_printf(lines, "  %s in %s\n", name, kernel->source);
    }
    return g_string_free(lines, FALSE);
}

static void add_to_group(GPtrArray *groups, const Cell *cell, const char *folder)
{
    const KernelCounts *counts = &cell->outcome.kernel_counts;
    g_autofree char *described = describe_counts(counts);
    g_autofree char *names = folder && counts->not_run > 0 ? list_not_run(cell, folder) : g_strdup("");
    EACH (CellGroup, group, groups) {
        if (g_str_equal(group->counts, described) && g_str_equal(group->names, names)) {
            group->cells++;
            return;
        }
    }
    CellGroup *group = g_new(CellGroup, 1);
    *group = (CellGroup){cell, 1, g_steal_pointer(&described), g_steal_pointer(&names)};
    g_ptr_array_add(groups, group);
}

static void print_names(const CellGroup *group, const char *folder)
{
    print_coloured(NULL, "; these did not:\n%s", group->names);
    gint64 more = group->first->outcome.kernel_counts.not_run - MAX_KERNELS_SHOWN;
    g_autofree char *path = kernel_report_path(folder, group->first->id);
    if (more > 0)
        print_coloured(COLOUR_FAINT, "  and %" G_GINT64_FORMAT " more, listed in %s\n", more, path);
}

void kernel_report_print(const GPtrArray *cells, const char *folder)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)cell_group_free);
    EACH (const Cell, cell, cells)
        if (cell->outcome.kernel_counts.ran + cell->outcome.kernel_counts.not_run > 0)
            add_to_group(groups, cell, folder);
    guint with_names = 0;
    EACH (const CellGroup, group, groups) {
        g_autofree char *label = axes_label(group->first->axes);
        print_coloured(NULL, "%s in %u cell%s", group->counts, group->cells, text_plural(group->cells));
        if (groups->len > 1)
            print_coloured(NULL, ", %s%s", group->cells > 1 ? "such as " : "", label);
        if (*group->names && with_names++ < MAX_GROUPS_WITH_NAMES)
            print_names(group, folder);
        else
            print_coloured(NULL, "\n");
    }
}
