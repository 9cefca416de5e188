#include "daemon/service/record_build_start.h"

#include "daemon/service/history_update.h"
#include "daemon/service/notify.h"
#include "daemon/service/publish.h"
#include "daemon/store/build_queue.h"
#include "daemon/store/builds.h"
#include "daemon/store/cells.h"
#include "matrix/model/each.h"

static void pin_commit(BuildRequest *request, const Source *source)
{
    const char *commit = source && source->commit ? source->commit : request->commit;
    if (!commit)
        return;
    g_free(request->ref);
    request->ref = g_strdup(commit);
}

static void pin_plan(Transaction *transaction, gint64 id, BuildRequest *request)
{
    char *recipe = builds_find_recipe(transaction, id);
    if (!recipe)
        return;
    g_free(request->recipe);
    request->recipe = recipe;
    g_autoptr(GPtrArray) cells = cells_read(transaction, id);
    if (cells->len == 0)
        return;
    g_clear_pointer(&request->cells, g_ptr_array_unref);
    request->cells = g_ptr_array_new_with_free_func((GDestroyNotify)axes_free);
    EACH (const Cell, cell, cells)
        g_ptr_array_add(request->cells, axes_copy(cell->axes));
}

BuildRequest *build_start(Store *store, gint64 id, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write_progress(store);
    g_autoptr(Build) build = builds_find(transaction, id);
    g_autoptr(BuildRequest) request = build ? g_steal_pointer(&build->request) : NULL;
    if (request) {
        pin_commit(request, build->source);
        pin_plan(transaction, id, request);
    }
    build_queue_mark_running(transaction, id);
    notify_build_change(transaction, id);
    publish_abandon(transaction, id);
    cells_requeue_running(transaction, id);
    return transaction_finish(transaction, error) ? g_steal_pointer(&request) : NULL;
}

gboolean build_save_plan(Store *store, gint64 build, const Source *source, const char *ancestry,
                         const char *ref_ancestry, const char *recipe, const GPtrArray *cells, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write_progress(store);
    if (build_queue_mark_planned(transaction, build, source, recipe)) {
        history_update_add_build(transaction, build, ancestry, ref_ancestry);
        notify_build_change(transaction, build);
        EACH (const Cell, cell, cells)
            cells_insert(transaction, build, cell);
    }
    return transaction_finish(transaction, error);
}
