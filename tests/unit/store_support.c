#include "tests/unit/store_support.h"

#include "daemon/service/record_build_start.h"
#include "daemon/service/trigger.h"
#include "daemon/store/projects.h"
#include "runners/job/workspace.h"

int temporary_store_open(void **state, unsigned cell_count)
{
    g_autofree char *folder = g_dir_make_tmp("heddle-XXXXXX", NULL);
    Store *store = *state = store_open(folder, STORE_TEMPORARY, NULL);
    Project project = {.name = "p", .url = "nowhere"};
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    while (cells->len < cell_count)
        g_ptr_array_add(cells, cell_new(axes_new()));
    g_autoptr(Source) source = source_new();
    return !store || !store_save_project(store, &project, NULL) ||
           !build_save_plan(store, trigger_queue_build(store, project.id, &(BuildRequest){0}, NULL), source,
                            NULL, NULL, "build: make", cells, NULL);
}

int temporary_store_remove(void **state)
{
    g_autofree char *folder = g_strdup(store_folder(*state));
    store_close(*state);
    workspace_remove(folder);
    return 0;
}
