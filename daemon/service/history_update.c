#include "daemon/service/history_update.h"

#include "daemon/service/bisect.h"
#include "daemon/service/compare.h"
#include "daemon/service/confirm_failures.h"
#include "daemon/service/performance.h"
#include "daemon/service/regression_update.h"
#include "daemon/store/bisects.h"
#include "daemon/store/build_origins.h"
#include "daemon/store/build_records.h"
#include "daemon/store/commits.h"
#include "daemon/store/sightings.h"
#include "matrix/history/build_position.h"
#include "matrix/model/each.h"
#include "matrix/model/source.h"

/* Each line is a commit followed by its parents. If the first commit is known, so are the others. */
static void add_commits(Transaction *transaction, gint64 project, const char *ancestry)
{
    for (const char *line = ancestry, *end; (end = strchr(line, '\n')); line = end + 1) {
        g_autofree char *commit = g_strndup(line, end - line);
        char *parents = commit + strcspn(commit, " ");
        if (*parents)
            *parents++ = '\0';
        if (!commits_insert(transaction, project, commit, parents) && line == ancestry)
            return;
    }
}

static gboolean covers_matrix(const BuildOrigin *origin)
{
    if (origin->chosen_cells || origin->selected_cells)
        return FALSE;
    g_autoptr(Recipe) recipe =
        origin->tier ? recipe_parse(RECIPE_FILE, origin->recipe, strlen(origin->recipe), NULL) : NULL;
    return build_position_tier_is_whole(recipe, origin->tier);
}

static void place_rerun(Transaction *transaction, gint64 project, BuildRecord *rerun)
{
    g_auto(History) history = {.transaction = transaction, .project = project};
    g_autoptr(Timeline) timeline = history_timeline(&history, rerun->ref);
    g_autoptr(BuildRecord) latest = build_records_find_latest(transaction, project, rerun->ref);
    build_position_place_rerun(rerun, latest, timeline->line->len ? timeline->line->pdata[0] : NULL);
}

void history_update_add_build(Transaction *transaction, gint64 build, const char *ancestry,
                              const char *ref_ancestry)
{
    g_autoptr(BuildOrigin) origin = build_origins_find(transaction, build);
    if (!ancestry || !origin->commit)
        return;
    add_commits(transaction, origin->project, ancestry);
    if (ref_ancestry)
        add_commits(transaction, origin->project, ref_ancestry);
    g_autofree char *credited = origin->requested_ref && origin->requested_commit
                                    ? build_position_credit(origin->requested_ref, ref_ancestry != NULL)
                                    : NULL;
    if (credited)
        build_origins_set_ref(transaction, build, credited);

    g_autoptr(BuildRecord) record = g_new(BuildRecord, 1);
    *record = (BuildRecord){
        .build = build,
        .commit = g_strdup(origin->commit),
        .ref = g_strdup(credited ? credited : origin->ref),
        .head =
            ref_ancestry ? g_strndup(ref_ancestry, strcspn(ref_ancestry, " \n")) : g_strdup(origin->commit),
        .rerun = origin->rerun_of && origin->chosen_cells,
        .whole = covers_matrix(origin),
    };
    if (record->rerun && record->ref)
        place_rerun(transaction, origin->project, record);
    build_records_insert(transaction, origin->project, record);
}

/* The first failure with a signature, and the number of cells that have it. */
typedef struct {
    const Cell *cell;
    const Failure *failure;
    gboolean is_cause;
    int cells;
} NewSighting;

/* Call this for causes first, so that a sighting points at a cell in which the failure is a cause. */
static void count_sightings(GPtrArray *sightings, GHashTable *by_signature, const Cell *cell, gboolean causes)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Failure, failure, cell->outcome.failures) {
        gboolean is_cause = failure == cell->outcome.failures->pdata[0] || failure->test;
        if (!failure->signature || !g_hash_table_add(seen, failure->signature) || is_cause != causes)
            continue;
        NewSighting *sighting = g_hash_table_lookup(by_signature, failure->signature);
        if (!sighting) {
            sighting = g_memdup2(&(NewSighting){cell, failure, is_cause, 0}, sizeof *sighting);
            g_ptr_array_add(sightings, sighting);
            g_hash_table_insert(by_signature, failure->signature, sighting);
        }
        sighting->cells++;
    }
}

static void add_sightings(History *history, const GPtrArray *cells)
{
    g_autoptr(GPtrArray) sightings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_signature = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Cell, cell, cells)
        count_sightings(sightings, by_signature, cell, TRUE);
    EACH (const Cell, cell, cells)
        count_sightings(sightings, by_signature, cell, FALSE);
    EACH (const NewSighting, sighting, sightings)
        sightings_add(history->transaction, history->project, sighting->cell, sighting->failure,
                      sighting->is_cause, sighting->cells);
}

static void mark_what_is_new(History *history, gint64 build, const Comparison *comparison)
{
    /* A cause that has spread is in both lists, and counts as new. */
    EACH (const Cause, cause, comparison->causes[DIFF_STILL_FAILING])
        sightings_set_new(history->transaction, build, cause->signature, FALSE);
    EACH (const Cause, cause, comparison->causes[DIFF_NEW])
        sightings_set_new(history->transaction, build, cause->signature, TRUE);
}

/* `with_base` is NULL unless the comparison has been made already. */
static void record_results(History *history, gint64 build, const Comparison *with_base)
{
    g_autoptr(Bisect) bisect = bisects_find_of_probe(history->transaction, build);
    /* A bisect along an axis may build cells that are not in the matrix, so its results are not recorded. */
    if (!bisect || !bisect->axis)
        history_save_result_summary(history, build);
    if (bisect)
        return;

    sightings_delete_of_build(history->transaction, build);
    const GPtrArray *cells = history_cells(history, build);
    add_sightings(history, cells);
    gboolean failed = FALSE;
    EACH (const Cell, cell, cells)
        failed |= cell->outcome.state == CELL_FAILED;
    if (!failed)
        return;
    g_autoptr(Comparison) made = with_base ? NULL : compare_with_base(history, build);
    mark_what_is_new(history, build, with_base ? with_base : made);
}

void history_update_record_results(History *history, gint64 build)
{
    record_results(history, build, NULL);
}

void history_update_finish_build(Transaction *transaction, gint64 build, ReadAhead *ahead)
{
    g_autoptr(BuildOrigin) origin = build_origins_find(transaction, build);
    g_autoptr(BuildRecord) record = build_records_find(transaction, build);
    g_auto(History) history = {.transaction = transaction, .project = origin->project};
    if (ahead)
        history_share_cells(&history, &ahead->history);
    if (record)
        record_results(&history, build, ahead ? ahead->with_base : NULL);
    if (!bisect_finish_probe(&history, build, origin->cancelled) && record) {
        if (record->ref && g_str_has_prefix(record->ref, BRANCH_PREFIX)) {
            regression_update_branch(&history, record->ref, build);
            if (!ahead || !ahead->performance || !performance_judgement_save(ahead->performance, &history))
                performance_update_branch(&history, record->ref + strlen(BRANCH_PREFIX), build);
            confirm_failures(&history, record->ref + strlen(BRANCH_PREFIX), build);
        } else {
            regression_update_narrow_all(&history);
        }
    }
    bisect_start_if_due(&history);
}
