#include "daemon/store/sightings.h"

#include "daemon/store/rows.h"
#include "runners/system/clock.h"

void sightings_add(Transaction *transaction, gint64 project, const Cell *cell, const Failure *failure,
                   gboolean is_cause, int cells)
{
    sql_run(transaction,
            "INSERT INTO sightings (project, build, signature, category, text, hint, file, step, test, "
            "cell, line, cells, cause) VALUES (?, ?, ?, ?, coalesce(?, ''), ?, ?, ?, ?, ?, ?, ?, ?)",
            "iitttttttiidd", project, cell->build, failure->signature, CATEGORY_NAMES[failure->category],
            failure->text, failure->hint, failure->file, failure->step, failure->test, cell->id,
            failure->line, cells, is_cause);
}

void sightings_delete_of_build(Transaction *transaction, gint64 build)
{
    sql_run(transaction, "DELETE FROM sightings WHERE build = ?", "i", build);
}

void sightings_set_new(Transaction *transaction, gint64 build, const char *signature, gboolean is_new)
{
    sql_run(transaction, "UPDATE sightings SET new = ? WHERE build = ? AND signature = ?", "dit", is_new,
            build, signature);
}

static gpointer read_cause(sqlite3_stmt *row)
{
    Failure *failure = g_new(Failure, 1);
    *failure =
        (Failure){.signature = column_text(row, 0), .step = column_text(row, 1), .test = column_text(row, 2)};
    return failure;
}

GPtrArray *sightings_list_causes(Transaction *transaction, gint64 project, const char *branch,
                                 const char *signature, gint64 first_build, gint64 last_build)
{
    sqlite3_stmt *rows = sql_query(
        transaction,
        "WITH wanted (name) AS ("
        " SELECT signature FROM regressions WHERE project = ?1 AND branch = ?2 AND state = 'open' "
        " UNION SELECT signature FROM regressions WHERE project = ?1 AND branch = ?2 AND signature = ?3 "
        " UNION SELECT signature FROM build_records CROSS JOIN sightings USING (build) WHERE "
        "build_records.project = ?1 AND ref = 'refs/heads/' || ?2 AND build BETWEEN ?4 AND ?5 AND cause) "
        "SELECT signature, step, test FROM sightings WHERE id IN (SELECT "
        " (SELECT id FROM sightings INDEXED BY sightings_of_signature CROSS JOIN build_records USING (build) "
        "  WHERE signature = wanted.name AND sightings.project = ?1 AND ref = 'refs/heads/' || ?2 AND cause "
        "  ORDER BY build DESC) FROM wanted) ORDER BY id",
        "ittii", project, branch, signature, first_build, last_build);
    return sql_all(transaction, rows, read_cause, (GDestroyNotify)failure_free);
}

void sightings_read_cause_facts(Transaction *transaction, gint64 build, const char *signature,
                                CauseFacts *facts)
{
    sqlite3_stmt *row =
        sql_query(transaction,
                  "SELECT (SELECT new FROM sightings WHERE build = ?1 AND signature = ?2), "
                  "EXISTS (SELECT 1 FROM notes WHERE project = builds.project AND signature = ?2 AND "
                  "muted_until > ?3), r.id, r.state, episodes FROM builds LEFT JOIN regressions r ON "
                  "r.project = builds.project AND branch = substr(source ->> 'ref', 12) AND source ->> 'ref' "
                  "GLOB 'refs/heads/*' AND signature = ?2 WHERE builds.id = ?1",
                  "iti", build, signature, clock_now());
    if (!sql_next(transaction, row)) {
        *facts = (CauseFacts){.episodes = episode_list_new()};
        return;
    }
    g_autoptr(json_t) episodes = column_json(row, 4);
    *facts = (CauseFacts){
        .against_base = sqlite3_column_type(row, 0) == SQLITE_NULL ? NOVELTY_UNKNOWN
                        : sqlite3_column_int(row, 0)               ? NOVELTY_NEW
                                                                   : NOVELTY_OLD,
        .muted = sqlite3_column_int(row, 1),
        .regression = sqlite3_column_int64(row, 2),
        .state = column_name(row, 3, REGRESSION_STATE_NAMES),
        .episodes = episodes_from_json(episodes),
    };
}
