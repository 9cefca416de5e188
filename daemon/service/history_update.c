/* Adds each build to its project's history: once when the build is planned, and once when it has finished. */
#include "daemon/service/history.h"
#include "matrix/history/comparison.h"
#include "matrix/model/each.h"

/* A build of a bare commit may narrow a regression on any branch. At most this many branches are tried. */
#define MAX_BRANCHES_NARROWED 10

static void add_commits(Transaction *transaction, gint64 project, const char *ancestry)
{
    for (const char *line = ancestry, *end; (end = strchr(line, '\n')); line = end + 1) {
        g_autofree char *hash = g_strndup(line, end - line);
        char *parents = hash + strcspn(hash, " ");
        if (*parents)
            *parents++ = '\0';
        int added =
            sql_run(transaction,
                    "INSERT INTO commits (project, hash, parents) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                    "itt", project, hash, parents);
        if (!added && line == ancestry)
            return;
    }
}

static gboolean covers_matrix(const char *recipe_text, const char *tier_name)
{
    if (!tier_name)
        return TRUE;
    g_autoptr(Recipe) recipe = recipe_parse(RECIPE_FILE, recipe_text, strlen(recipe_text), NULL);
    if (recipe)
        EACH (const Tier, tier, recipe->tiers)
            if (g_str_equal(tier->name, tier_name))
                return tier->cover == COVER_FULL;
    return FALSE;
}

/* A re-run keeps its ref only if it is of the branch's tip. How an old commit does on today's machine says
 * nothing about the state of the branch. */
static void assign_rerun_ref(Transaction *transaction, gint64 project, gint64 build)
{
    sqlite3_stmt *row =
        sql_query(transaction, "SELECT ref FROM places WHERE build = ? AND rerun", "i", build);
    g_autofree char *ref = sql_next(transaction, row) ? column_text(row, 0) : NULL;
    if (!ref)
        return;
    g_auto(History) history = {.transaction = transaction, .project = project};
    g_autoptr(Timeline) timeline = history_timeline(&history, ref, NULL, NULL);
    /* If the tip's latest build gave no verdict, the re-run counts as the tip's ordinary build. */
    sql_run(
        transaction,
        "UPDATE places SET rerun = FALSE WHERE build = ? AND hash = (SELECT iif(picture IS NULL, hash, NULL) "
        "FROM places other WHERE project = places.project AND ref = places.ref "
        "AND NOT rerun ORDER BY build DESC)",
        "i", build);
    sql_run(transaction, "UPDATE places SET ref = NULL WHERE build = ? AND rerun AND hash IS NOT ?", "it",
            build, timeline->line->len ? timeline->line->pdata[0] : NULL);
}

/* Credits the commit to the requested branch or tag only if that ref reaches the commit. Returns the commit
 * that the ref points to, or NULL. */
static char *credit_to_ref(Transaction *transaction, gint64 project, gint64 build, const char *ref_ancestry)
{
    sql_run(transaction,
            "UPDATE builds SET source = json_set(source, '$.ref', "
            "iif(ref GLOB 'refs/*', ref, 'refs/heads/' || ref)) "
            "WHERE id = ? AND ref IS NOT NULL AND requested_commit IS NOT NULL "
            "AND (? OR (ref GLOB 'refs/*' AND ref NOT GLOB 'refs/heads/*' AND ref NOT GLOB 'refs/tags/*'))",
            "id", build, ref_ancestry != NULL);
    if (!ref_ancestry)
        return NULL;
    add_commits(transaction, project, ref_ancestry);
    return g_strndup(ref_ancestry, strcspn(ref_ancestry, " \n"));
}

void history_update_add_build(Transaction *transaction, gint64 build, const char *ancestry,
                              const char *ref_ancestry)
{
    sqlite3_stmt *row = sql_query(transaction,
                                  "SELECT project, recipe, tier, requested_cells IS NULL AND selector "
                                  "IS NULL FROM builds WHERE id = ? AND source ->> 'commit' IS NOT NULL",
                                  "i", build);
    if (!ancestry || !sql_next(transaction, row))
        return;
    gint64 project = sqlite3_column_int64(row, 0);
    gboolean whole = sqlite3_column_int(row, 3) && covers_matrix(column_peek(row, 1), column_peek(row, 2));
    add_commits(transaction, project, ancestry);
    g_autofree char *head = credit_to_ref(transaction, project, build, ref_ancestry);
    sql_run(transaction,
            "INSERT INTO places (build, project, hash, ref, head, rerun, whole) "
            "SELECT id, project, source ->> 'commit', source ->> 'ref', coalesce(?, source ->> 'commit'), "
            "kind = 'rerun' AND requested_cells IS NOT NULL, ? FROM builds WHERE id = ?",
            "tdi", head, whole, build);
    assign_rerun_ref(transaction, project, build);
}

static void save_result_summary(History *history, gint64 build)
{
    g_autoptr(ResultSummary) result_summary = result_summary_new(history_cells(history, build));
    gboolean has_any_verdict = FALSE;
    for (int cell = 0; cell < result_summary_size(result_summary); cell++)
        has_any_verdict |= result_summary_has_verdict(result_summary, cell);
    g_autoptr(json_t) json = result_summary_to_json(result_summary);
    g_autofree char *text = encode_document(json);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    if (has_any_verdict)
        sql_run(history->transaction,
                "INSERT INTO pictures (project, hash, picture) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                "itt", history->project, hash, text);
    sql_run(history->transaction,
            "UPDATE places SET triage = ?, picture = (SELECT id FROM pictures WHERE project = places.project "
            "AND hash = ?) WHERE build = ?",
            "dti", TRIAGE_VERSION, hash, build);
}

/* Call this for causes first, so that a sighting points at a cell in which the failure is a cause. */
static void add_sightings(History *history, const Cell *cell, gboolean causes)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Failure, failure, cell->outcome.failures) {
        gboolean cause = failure == cell->outcome.failures->pdata[0] || failure->test;
        if (!failure->signature || !g_hash_table_add(seen, failure->signature) || cause != causes)
            continue;
        sql_run(history->transaction,
                "INSERT INTO sightings (project, build, signature, category, text, hint, file, step, test, "
                "cell, line, cells, cause) VALUES (?, ?, ?, ?, coalesce(?, ''), ?, ?, ?, ?, ?, ?, 1, ?) "
                "ON CONFLICT DO UPDATE SET cells = cells + 1",
                "iitttttttiid", history->project, cell->build, failure->signature,
                CATEGORY_NAMES[failure->category], failure->text, failure->hint, failure->file, failure->step,
                failure->test, cell->id, failure->line, cause);
    }
}

static void mark_what_is_new(History *history, gint64 build)
{
    g_autoptr(GPtrArray) records = comparison_find_base(history, build);
    g_autoptr(GPtrArray) base = history_merge_cells(history, records);
    g_autoptr(Comparison) comparison = comparison_new(base, history_cells(history, build));
    static const DiffKind KNOWN[] = {DIFF_STILL_FAILING, DIFF_NEW};
    for (gsize i = 0; i < G_N_ELEMENTS(KNOWN); i++)
        EACH (const Cause, cause, comparison->causes[KNOWN[i]])
            sql_run(history->transaction, "UPDATE sightings SET new = ? WHERE build = ? AND signature = ?",
                    "dit", KNOWN[i] == DIFF_NEW, build, cause->signature);
}

void history_update_record_results(History *history, gint64 build)
{
    sqlite3_stmt *probe =
        sql_query(history->transaction, "SELECT axis FROM probes JOIN bisects ON id = bisect WHERE build = ?",
                  "i", build);
    gboolean is_probe = sql_next(history->transaction, probe);
    /* A bisect along an axis may build cells that are not in the matrix, so its results are not recorded. */
    if (!is_probe || !column_peek(probe, 0))
        save_result_summary(history, build);
    if (is_probe)
        return;

    sql_run(history->transaction, "DELETE FROM sightings WHERE build = ?", "i", build);
    const GPtrArray *cells = history_cells(history, build);
    gboolean failed = FALSE;
    EACH (const Cell, cell, cells) {
        add_sightings(history, cell, TRUE);
        failed |= cell->outcome.state == CELL_FAILED;
    }
    EACH (const Cell, cell, cells)
        add_sightings(history, cell, FALSE);
    if (failed)
        mark_what_is_new(history, build);
}

static void narrow_on_any_branch(History *history)
{
    sqlite3_stmt *rows =
        sql_query(history->transaction,
                  "SELECT 'refs/heads/' || branch FROM regressions WHERE project = ? AND state = "
                  "'open' AND suspects > 1 GROUP BY branch ORDER BY max(last_build) DESC LIMIT ?",
                  "id", history->project, MAX_BRANCHES_NARROWED);
    g_autoptr(GPtrArray) refs = sql_all(history->transaction, rows, row_text, g_free);
    EACH (const char, ref, refs)
        regression_update_narrow(history, ref, NULL);
}

static void update_branch(History *history, const char *ref, gint64 build)
{
    Transaction *transaction = history->transaction;
    gint64 last_message = sql_number(transaction, sql_query(transaction, "SELECT max(id) FROM outbox", ""));
    regression_update_branch(history, ref, build);
    inherited_regressions_suppress_notifications(history, ref, last_message);
}

void history_update_finish_build(Transaction *transaction, gint64 build)
{
    sqlite3_stmt *row =
        sql_query(transaction,
                  "SELECT builds.project, places.ref, build IS NOT NULL FROM builds LEFT JOIN "
                  "places ON build = id WHERE id = ?",
                  "i", build);
    if (!sql_next(transaction, row))
        return;
    g_auto(History) history = {.transaction = transaction, .project = sqlite3_column_int64(row, 0)};
    g_autofree char *ref = column_text(row, 1);
    gboolean in_history = sqlite3_column_int(row, 2);
    if (in_history)
        history_update_record_results(&history, build);
    if (!bisect_driver_take_verdict(&history, build) && in_history) {
        if (ref && g_str_has_prefix(ref, BRANCH_PREFIX))
            update_branch(&history, ref, build);
        else
            narrow_on_any_branch(&history);
    }
    bisect_start_if_due(&history);
}
