#include "daemon/store/signatures.h"

#include "daemon/store/builds.h"
#include "daemon/store/regressions.h"
#include "daemon/store/rows.h"
#include "daemon/store/sql_fragments.h"
#include "matrix/model/each.h"
#include "runners/system/clock.h"

#define LATEST_SHOWN 20

/* ?1 is the Visibility, and ?2 is a project or 0. */
#define IS_VISIBLE "(public OR ?1 IN (-1, projects.id)) AND ?2 IN (0, projects.id) "

#define SELECT_SIGHTINGS(source)                                                                       \
    "SELECT s.id, name AS project, s.build, coalesce(builds.ref, source ->> 'ref') AS ref, "           \
    "source ->> 'commit' AS 'commit', signature, category, s.text, hint, s.file, s.test, cell, line, " \
    "cells, cause AS 'cause:bool', finished_at AS 'seen_at:time' FROM " source                         \
    " CROSS JOIN projects ON projects.id = s.project CROSS JOIN builds ON builds.id = s.build WHERE "
#define SIGHTING_FILTERS                                                           \
    "AND (?5 IS NULL OR category = ?5) AND (?6 IS NULL OR signature = lower(?6)) " \
    "AND (?7 = 0 OR (SELECT finished_at FROM builds WHERE id = build) >= ?7) "
#define LIST_SIGHTINGS(index, condition)                                      \
    SELECT_SIGHTINGS("sightings s")                                           \
    "?8 IS NULL AND s.id IN " PAGE_OF("sightings", index,                     \
                                      "AND sightings.id >= ?9 AND " condition \
                                      " " SIGHTING_FILTERS) "ORDER BY s.id DESC"

#define SELECT_SIGNATURES(condition)                                                           \
    "SELECT s.id, s.signature, category, text, hint, builds, projects AS 'projects:json', "    \
    "(SELECT finished_at FROM builds WHERE id = first_build) AS 'first_seen:time', "           \
    "(SELECT finished_at FROM builds WHERE id = last_build) AS 'last_seen:time' "              \
    "FROM (SELECT max(latest) AS latest, sum(builds) AS builds, "                              \
    "json_group_array(DISTINCT name) AS projects, min(first_build) AS first_build, "           \
    "max(last_build) AS last_build FROM tallies CROSS JOIN projects ON projects.id = project " \
    "WHERE " IS_VISIBLE condition " GROUP BY signature) CROSS JOIN sightings s ON s.id = latest "
/* Like PAGE_OF. Each signature is listed at its latest sighting as a cause, in whichever project. */
#define LIST_SIGNATURES(index, condition)                                                      \
    SELECT_SIGNATURES("AND cause AND signature IN (SELECT signature FROM projects "            \
                      "CROSS JOIN tallies own INDEXED BY " index " ON project = projects.id "  \
                      "WHERE " IS_VISIBLE "AND cause AND latest < ?3 AND " condition           \
                      " AND NOT EXISTS (SELECT 1 FROM tallies "                                \
                      "CROSS JOIN projects ON projects.id = project WHERE " IS_VISIBLE         \
                      "AND signature = own.signature "                                         \
                      "AND cause AND latest > own.latest) ORDER BY latest DESC LIMIT ?4 + 1)") \
    "ORDER BY s.id DESC"

#define SELECT_NOTES                                                                                         \
    "SELECT name AS project, note, issue, muted_until AS 'muted_until:time', coalesce(muted_until, 0) > ?4 " \
    "AS 'muted:bool' FROM notes JOIN projects ON projects.id = project WHERE " IS_VISIBLE                    \
    "AND signature = ?3 "

/* Each term is quoted, so that none is taken for the syntax of FTS5. */
static char *quote_terms(GStrv terms)
{
    GString *query = g_string_new(NULL);
    for (; *terms; terms++) {
        g_autoptr(GString) term = g_string_new(*terms);
        g_string_replace(term, "\"", "\"\"", 0);
        g_string_append_printf(query, "\"%s\" ", term->str);
    }
    return g_string_free(query, FALSE);
}

/* Picks the statement whose index leaves the fewest sightings to scan. */
static const char *pick_statement(const SightingFilter *filter)
{
    if (filter->terms)
        return SELECT_SIGHTINGS("excerpts CROSS JOIN sightings s ON s.id = excerpts.rowid")
            IS_VISIBLE SIGHTING_FILTERS "AND excerpts.rowid < ?3 AND excerpts.rowid >= ?9 AND excerpts MATCH "
                                        "?8 ORDER BY excerpts.rowid DESC LIMIT ?4 + 1";
    if (filter->signature)
        return LIST_SIGHTINGS("sightings_in_order", "signature = lower(?6)");
    return filter->category ? LIST_SIGHTINGS("sightings_of_category", "category = ?5")
                            : LIST_SIGHTINGS("sightings_of_project", "TRUE");
}

/* A lower bound on the ids of the sightings since `time`. */
static gint64 first_since(Transaction *transaction, gint64 time)
{
    gint64 build = builds_first_since(transaction, time);
    if (!build)
        return 0;
    sqlite3_stmt *row = sql_query(transaction, "SELECT coalesce(min(+id), ?) FROM sightings WHERE build >= ?",
                                  "ii", G_MAXINT64, build);
    return sql_number(transaction, row);
}

GPtrArray *store_list_sightings(Store *store, const SightingFilter *filter, Visibility visibility,
                                const Page *page, GError **error)
{
    g_autofree char *query = filter->terms ? quote_terms(filter->terms) : NULL;
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows =
        sql_query(transaction, pick_statement(filter), "iiidttiti", visibility, filter->project, page->before,
                  page->limit, filter->category, filter->signature, filter->since, query,
                  first_since(transaction, filter->since));
    return sql_finish_list(transaction, rows, error);
}

static void add_notes(Transaction *transaction, json_t *signature, gint64 project, Visibility visibility)
{
    sqlite3_stmt *rows = sql_query(transaction, SELECT_NOTES "ORDER BY name", "iiti", visibility, project,
                                   peek_text(signature, "signature"), clock_now());
    json_object_set_new(signature, "notes", sql_array(transaction, rows));
}

GPtrArray *store_list_signatures(Store *store, const SightingFilter *filter, Visibility visibility,
                                 const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows =
        sql_query(transaction,
                  filter->category ? LIST_SIGNATURES("tallies_of_category", "category = ?5")
                                   : LIST_SIGNATURES("tallies_in_order", "?5 IS NULL"),
                  "iiidt", visibility, filter->project, page->before, page->limit, filter->category);
    g_autoptr(GPtrArray) signatures = sql_all(transaction, rows, row_to_json, (GDestroyNotify)json_decref);
    EACH (json_t, signature, signatures)
        add_notes(transaction, signature, filter->project, visibility);
    return transaction_finish(transaction, error) ? g_steal_pointer(&signatures) : NULL;
}

static json_t *find_summary(Store *store, const char *signature, gint64 project, Visibility visibility,
                            GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *row = sql_query(
        transaction,
        "WITH RECURSIVE heirs (heir) AS (VALUES (lower(?3)) UNION SELECT successor "
        "FROM heirs JOIN successors ON "
        "signature = heir JOIN projects ON projects.id = project WHERE " IS_VISIBLE
        ") " SELECT_SIGNATURES("AND signature IN heirs") "ORDER BY s.signature = lower(?3) DESC, s.id DESC",
        "iit", visibility, project, signature);
    g_autoptr(json_t) found = sql_one(transaction, row, row_to_json, "signature");
    if (found)
        add_notes(transaction, found, project, visibility);
    return transaction_finish(transaction, error) ? g_steal_pointer(&found) : NULL;
}

json_t *store_find_signature(Store *store, const char *signature, gint64 project, Visibility visibility,
                             GError **error)
{
    g_autoptr(json_t) found = find_summary(store, signature, project, visibility, error);
    if (!found)
        return NULL;
    signature = peek_text(found, "signature");
    Page page = {G_MAXINT64, LATEST_SHOWN - 1};
    g_autoptr(GPtrArray) regressions = store_list_regressions(
        store, &(RegressionFilter){.project = project, .signature = signature}, visibility, &page, error);
    SightingFilter filter = {.project = project, .signature = signature};
    g_autoptr(GPtrArray) sightings =
        regressions ? store_list_sightings(store, &filter, visibility, &page, error) : NULL;
    if (!sightings)
        return NULL;
    json_object_set_new(found, "regressions", encode_list(regressions, (Encoder)regression_to_json));
    json_object_set_new(found, "timeline", encode_list(sightings, (Encoder)json_incref));
    return g_steal_pointer(&found);
}

json_t *store_find_note(Store *store, gint64 project, const char *signature, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *row =
        sql_query(transaction, SELECT_NOTES, "iiti", (gint64)VISIBILITY_ALL, project, signature, clock_now());
    g_autoptr(json_t) note = sql_next(transaction, row) ? row_to_json(row) : json_null();
    return transaction_finish(transaction, error) ? g_steal_pointer(&note) : NULL;
}

json_t *store_annotate_signature(Store *store, gint64 project, const char *signature, const json_t *changes,
                                 GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    sqlite3_stmt *row =
        sql_query(transaction, "SELECT category FROM sightings WHERE signature = ? AND project = ?", "ti",
                  signature, project);
    g_autofree char *category = sql_one(transaction, row, row_text, "signature in this project");
    if (g_strcmp0(category, "unknown") == 0 && decode_integer(changes, "muted_until"))
        transaction_fail(
            transaction, HEDDLE_ERROR_CONFLICT,
            "a signature of the category unknown may stand for any fault, so it cannot be muted; "
            "give the recipe a triage rule for it");
    sql_run(transaction, "INSERT INTO notes (project, signature) VALUES (?, ?) ON CONFLICT DO NOTHING", "it",
            project, signature);
    sql_run(transaction,
            "UPDATE notes SET note = iif(?1 -> 'note' IS NULL, note, ?1 ->> 'note'), "
            "issue = iif(?1 -> 'issue' IS NULL, issue, ?1 ->> 'issue'), "
            "muted_until = iif(?1 -> 'muted_until' IS NULL, muted_until, ?1 ->> 'muted_until') "
            "WHERE project = ?2 AND signature = ?3",
            "jit", json_incref((json_t *)changes), project, signature);
    row =
        sql_query(transaction, SELECT_NOTES, "iiti", (gint64)VISIBILITY_ALL, project, signature, clock_now());
    g_autoptr(json_t) note = sql_one(transaction, row, row_to_json, "note");
    return transaction_finish(transaction, error) ? g_steal_pointer(&note) : NULL;
}
