#include "daemon/service/reclassify.h"

#include "daemon/service/build_causes.h"
#include "daemon/service/history_update.h"
#include "daemon/service/notify.h"
#include "daemon/service/regression_update.h"
#include "daemon/store/bisects.h"
#include "daemon/store/build_records.h"
#include "daemon/store/builds.h"
#include "daemon/store/cells.h"
#include "daemon/store/logs.h"
#include "daemon/store/notes.h"
#include "daemon/store/regressions.h"
#include "daemon/store/signatures.h"
#include "daemon/store/successors.h"
#include "matrix/model/each.h"

#define TIME_SLICE G_TIME_SPAN_SECOND

/* One build while it is classified again. */
typedef struct {
    gint64 id, project;
    Recipe *recipe; /* or NULL */
    GPtrArray *cells;
    GPtrArray *changed; /* the cells whose failures changed */
    GPtrArray *renames; /* SignatureRename */
} ReclassifiedBuild;

static void reclassified_build_clear(ReclassifiedBuild *build)
{
    g_clear_pointer(&build->recipe, recipe_free);
    g_clear_pointer(&build->cells, g_ptr_array_unref);
    g_clear_pointer(&build->changed, g_ptr_array_unref);
    g_clear_pointer(&build->renames, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReclassifiedBuild, reclassified_build_clear)

/* Leaves `build->id` at 0 if no build is left. */
static gboolean load_next(Store *store, const Reclassification *work, ReclassifiedBuild *build,
                          GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    FailedBuild next = build_records_find_next_failed(transaction, work->project, work->after,
                                                      work->all ? 0 : TRIAGE_VERSION);
    g_autofree char *recipe = next.recipe;
    if (next.build)
        *build = (ReclassifiedBuild){
            .id = next.build,
            .project = next.project,
            .recipe = recipe ? recipe_parse(RECIPE_FILE, recipe, strlen(recipe), NULL) : NULL,
            .cells = cells_read(transaction, next.build),
            .changed = g_ptr_array_new(),
            .renames = g_ptr_array_new_with_free_func((GDestroyNotify)signature_rename_free),
        };
    return transaction_finish(transaction, error);
}

static gssize read_log(gpointer reader, gint64 offset, char *buffer, gsize length, GError **error)
{
    return log_reader_read(reader, offset, buffer, length, error);
}

static gboolean judge_again(Store *store, ReclassifiedBuild *build, Cell *cell, GError **error)
{
    g_autoptr(LogReader) reader = log_reader_open(store, cell->id, error);
    if (!reader)
        return FALSE;
    ReclassifyResult result =
        reclassify_cell(cell, build->recipe, &(StoredLog){read_log, reader}, build->renames, error);
    if (result == RECLASSIFY_CHANGED)
        g_ptr_array_add(build->changed, cell);
    return result != RECLASSIFY_ERROR;
}

static gboolean save(Store *store, const ReclassifiedBuild *build, GError **error)
{
    g_autoptr(GPtrArray) causes = NULL;
    if (build->changed->len > 0 && !(causes = build_causes_find(store, build->id, build->cells, error)))
        return FALSE;
    g_autoptr(Transaction) transaction = transaction_write(store);
    build_records_set_triage_version(transaction, build->id, TRIAGE_VERSION);
    if (build->changed->len == 0)
        return transaction_finish(transaction, error);

    EACH (const Cell, cell, build->changed)
        cells_save_failures(transaction, cell);
    EACH (const SignatureRename, rename, build->renames)
        successors_save(transaction, build->project, rename);
    builds_save_causes(transaction, build->id, causes);
    g_auto(History) history = {.transaction = transaction, .project = build->project};
    history_update_record_results(&history, build->id);
    return transaction_finish(transaction, error);
}

/* A note that the new signature already has stays. */
static void copy_note(Transaction *transaction, gint64 project, const SignatureRename *rename)
{
    g_autoptr(Note) note = notes_find(transaction, project, rename->from);
    g_autoptr(Note) existing = note ? notes_find(transaction, project, rename->to) : NULL;
    if (!note || existing)
        return;
    /* A signature of the category `unknown` cannot be muted, since it may stand for many faults. */
    Category category;
    if (signatures_find_category(transaction, project, rename->to, &category) && category == CATEGORY_UNKNOWN)
        note->muted_until = 0;
    notes_save(transaction, project, rename->to, note);
}

static void hand_over(Transaction *transaction, gint64 project, const SignatureRename *rename)
{
    copy_note(transaction, project, rename);
    bisects_rename_signature(transaction, project, rename->from, rename->to);
    regressions_rename_signature(transaction, project, rename->from, rename->to);
}

static void hand_over_in_project(Transaction *transaction, gint64 project)
{
    g_autoptr(GPtrArray) renames = successors_list_unused(transaction, project);
    EACH (const SignatureRename, rename, renames)
        hand_over(transaction, project, rename);
    successors_settle(transaction, project);

    g_auto(History) history = {.transaction = transaction, .project = project};
    g_autoptr(GPtrArray) refs = build_records_list_branches_with_failures(transaction, project);
    gint64 group = notify_begin_group(transaction);
    EACH (const char, ref, refs)
        regression_update_branch(&history, ref, 0);
    notify_end_group(transaction, group);
}

/* This runs last: only after every build has been reclassified is it known which signatures are gone. */
static gboolean hand_over_to_new_signatures(Store *store, gint64 project, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    g_autoptr(GArray) projects = successors_list_unsettled_projects(transaction, project);
    for (guint i = 0; i < projects->len; i++)
        hand_over_in_project(transaction, g_array_index(projects, gint64, i));
    return transaction_finish(transaction, error);
}

gboolean reclassify_builds(Store *store, Reclassification *work, GError **error)
{
    for (gint64 end = g_get_monotonic_time() + TIME_SLICE; g_get_monotonic_time() < end; work->builds++) {
        g_auto(ReclassifiedBuild) build = {0};
        if (!load_next(store, work, &build, error))
            return FALSE;
        if ((work->done = !build.id))
            return hand_over_to_new_signatures(store, work->project, error);
        EACH (Cell, cell, build.cells)
            if (cell->outcome.failures->len > 0 && !judge_again(store, &build, cell, error))
                return FALSE;
        if (!save(store, &build, error))
            return FALSE;
        work->changed += (int)build.changed->len;
        work->after = build.id;
    }
    return TRUE;
}
