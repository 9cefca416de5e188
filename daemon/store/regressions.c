#include "daemon/store/regressions.h"

#include "daemon/service/history.h"
#include "runners/system/clock.h"

#define IS_MUTED                                                             \
    "EXISTS (SELECT 1 FROM notes WHERE notes.project = regressions.project " \
    "AND notes.signature = regressions.signature AND muted_until > ?5)"
#define OPENED_AT "(SELECT finished_at FROM builds WHERE id = first_build)"
#define LIST_REGRESSIONS(index, condition)                                                                \
    "SELECT regressions.id, name AS project, branch, signature, category, text, hint, test, "             \
    "regressions.state, trigger, episodes ->> '$[#-1].last_good' AS last_good, "                          \
    "episodes ->> '$[#-1].first_bad' AS first_bad, episodes ->> '$[#-1].fixed_in' AS fixed_in, "          \
    "culprit.source ->> 'subject' AS subject, culprit.source ->> 'author' AS author, suspects, "          \
    "last_good_cell, first_bad_cell, differences AS 'differences:json', place AS 'where:json', summary, " \
    "cells AS 'cells:json', episodes AS 'episodes:json', "                                                \
    "(SELECT max(id) FROM bisects WHERE regression = regressions.id) AS bisect, " IS_MUTED                \
    " AS 'muted:bool', " OPENED_AT " AS 'opened_at:time', "                                               \
    "(SELECT finished_at FROM builds WHERE id = closing_build) AS 'closed_at:time' "                      \
    "FROM regressions CROSS JOIN projects ON projects.id = regressions.project "                          \
    "CROSS JOIN builds culprit ON culprit.id = (SELECT build FROM cells WHERE id = first_bad_cell) "      \
    "WHERE regressions.id IN " PAGE_OF(                                                                   \
        "regressions", index,                                                                             \
        "AND " condition " AND regressions.id >= ?6 AND first_build >= ?15 "                              \
        "AND (?7 IS NULL OR ?7 IN (branch, 'refs/heads/' || branch)) AND (?8 IS NULL OR state = ?8) "     \
        "AND (?9 IS NULL OR category = ?9) AND (?10 IS NULL OR signature = lower(?10)) "                  \
        "AND (?11 IS NULL OR trigger = ?11) AND (?12 IS NULL OR (?12 = 'true') = " IS_MUTED ") "          \
        "AND " OPENED_AT                                                                                  \
        " >= ?13 AND (?14 IS NULL OR EXISTS (SELECT 1 FROM json_each(regressions.cells) one "             \
        "JOIN cells ON cells.id = one.value WHERE " AXES_MATCH("?14") "))") "ORDER BY regressions.id DESC"

/* Picks the statement whose index leaves the fewest regressions to scan. */
static const char *pick_statement(const RegressionFilter *filter, gint64 first_build)
{
    if (filter->signature)
        return LIST_REGRESSIONS("regressions_of_signature", "signature = lower(?10)");
    /* Nearly all regressions have the state "fixed" and the trigger "code", so an index does not help for
     * those values. */
    gboolean rare_state = filter->state && !g_str_equal(filter->state, "fixed");
    if (!rare_state && first_build)
        return LIST_REGRESSIONS("regressions_by_opening", "TRUE");
    if (!rare_state && filter->trigger && !g_str_equal(filter->trigger, "code"))
        return LIST_REGRESSIONS("regressions_of_trigger", "trigger = ?11");
    if (!rare_state && filter->category)
        return LIST_REGRESSIONS("regressions_of_category", "category = ?9");
    return filter->state ? LIST_REGRESSIONS("regressions_of_state", "state = ?8")
                         : LIST_REGRESSIONS("regressions_of_project", "TRUE");
}

GPtrArray *store_list_regressions(Store *store, const RegressionFilter *filter, Visibility visibility,
                                  const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    gint64 first_build = builds_first_since(transaction, filter->since);
    sqlite3_stmt *rows =
        sql_query(transaction, pick_statement(filter, first_build), "iiidiittttttiji", visibility,
                  filter->project, page->before, page->limit, clock_now(), filter->id, filter->branch,
                  filter->state, filter->category, filter->signature, filter->trigger, filter->muted,
                  filter->since, json_incref((json_t *)filter->axes), first_build);
    return sql_finish_list(transaction, rows, error);
}

json_t *store_find_regression(Store *store, gint64 id, Visibility visibility, GError **error)
{
    Page page = page_of_one(id);
    g_autoptr(GPtrArray) found =
        store_list_regressions(store, &(RegressionFilter){.id = id}, visibility, &page, error);
    return list_take_one(found, "regression", error);
}
