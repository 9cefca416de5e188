#include "daemon/store/projects.h"

#include "daemon/store/rows.h"
#include "runners/system/clock.h"

#define SELECT_PROJECTS                                                                                   \
    "SELECT id, name, url, recipe, public, credentials, created_at, auto_bisect, forge, "                 \
    "default_branch, remote_head, recipe_file FROM projects WHERE NOT deleted AND (public OR ?1 IN (-1, " \
    "id)) "

void project_free(Project *project)
{
    g_free(project->name);
    g_free(project->url);
    g_free(project->recipe);
    g_free(project->recipe_file);
    g_free(project->default_branch);
    g_free(project->remote_head);
    g_clear_pointer(&project->credentials, credentials_free);
    g_clear_pointer(&project->forge, forge_free);
    g_free(project);
}

const char *project_default_branch(const Project *project)
{
    return project->default_branch ? project->default_branch : project->remote_head;
}

char *project_mirrors(const char *home, gint64 project)
{
    return g_strdup_printf("%s/mirrors/%" G_GINT64_FORMAT, home, project);
}

char *project_cache(const char *home, gint64 project, const char *url)
{
    if (project)
        return g_strdup_printf("%s/cache/%" G_GINT64_FORMAT, home, project);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, url, -1);
    return g_strdup_printf("%s/cache/run-%.16s", home, hash);
}

static gpointer read_project(sqlite3_stmt *row)
{
    g_autoptr(json_t) credentials = column_json(row, 5);
    g_autoptr(json_t) forge = column_json(row, 8);
    Project *project = g_new(Project, 1);
    *project = (Project){
        .id = sqlite3_column_int64(row, 0),
        .name = column_text(row, 1),
        .url = column_text(row, 2),
        .recipe = column_text(row, 3),
        .recipe_file = column_text(row, 11),
        .default_branch = column_text(row, 9),
        .remote_head = column_text(row, 10),
        .public = sqlite3_column_int(row, 4),
        .auto_bisect = sqlite3_column_int(row, 7),
        .credentials = credentials ? credentials_from_json(credentials) : NULL,
        .credentials_changed_at = decode_integer(credentials, "changed_at"),
        .forge = forge ? forge_from_json(forge) : NULL,
        .created_at = sqlite3_column_int64(row, 6),
    };
    return project;
}

static json_t *encode_credentials(const Project *project)
{
    if (!project->credentials)
        return NULL;
    json_t *credentials = credentials_to_json(project->credentials);
    json_object_set_new(credentials, "changed_at", json_integer(project->credentials_changed_at));
    return credentials;
}

static json_t *encode_forge(const Project *project)
{
    return project->forge ? forge_to_json(project->forge) : NULL;
}

void projects_update(Transaction *transaction, const Project *project)
{
    sql_run(transaction,
            "UPDATE projects SET url = ?, recipe = ?, public = ?, credentials = ?, "
            "auto_bisect = ?, forge = ?, default_branch = ?, recipe_file = ? WHERE id = ?",
            "ttdjdjtti", project->url, project->recipe, project->public, encode_credentials(project),
            project->auto_bisect, encode_forge(project), project->default_branch, project->recipe_file,
            project->id);
}

void projects_clear_remote_head(Transaction *transaction, gint64 id)
{
    sql_run(transaction, "UPDATE projects SET remote_head = NULL WHERE id = ?", "i", id);
}

gboolean store_save_project(Store *store, Project *project, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write(store);
    project->created_at = clock_now();
    if (!sql_run(
            transaction,
            "INSERT INTO projects (name, url, recipe, public, credentials, created_at, auto_bisect, forge, "
            "default_branch, recipe_file) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            "tttdjidjtt", project->name, project->url, project->recipe, project->public,
            encode_credentials(project), project->created_at, project->auto_bisect, encode_forge(project),
            project->default_branch, project->recipe_file))
        transaction_fail(transaction, HEDDLE_ERROR_CONFLICT, "there is already a project named \"%s\"",
                         project->name);
    project->id = sql_inserted_id(transaction);
    return transaction_finish(transaction, error);
}

gboolean store_save_remote_head(Store *store, const Project *project, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_write_progress(store);
    sql_run(transaction, "UPDATE projects SET remote_head = ? WHERE id = ? AND url = ?", "tit",
            project->remote_head, project->id, project->url);
    return transaction_finish(transaction, error);
}

Project *projects_find(Transaction *transaction, gint64 id)
{
    sqlite3_stmt *rows =
        sql_query(transaction, SELECT_PROJECTS "AND id = ?2", "ii", (Visibility)VISIBILITY_ALL, id);
    return sql_one(transaction, rows, read_project, "project");
}

Project *store_find_project(Store *store, const char *name, Visibility visibility, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(transaction, SELECT_PROJECTS "AND name = ?2", "it", visibility, name);
    g_autoptr(Project) project =
        sql_one(transaction, rows, read_project, "project; `heddle project list` shows them");
    return transaction_finish(transaction, error) ? g_steal_pointer(&project) : NULL;
}

GPtrArray *store_list_projects(Store *store, Visibility visibility, const Page *page, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    sqlite3_stmt *rows = sql_query(transaction, SELECT_PROJECTS "AND id < ?2 ORDER BY id DESC LIMIT ?3 + 1",
                                   "iid", visibility, page->before, page->limit);
    g_autoptr(GPtrArray) projects = sql_all(transaction, rows, read_project, (GDestroyNotify)project_free);
    return transaction_finish(transaction, error) ? g_steal_pointer(&projects) : NULL;
}
