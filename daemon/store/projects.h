/* Stores projects: the repositories that the daemon builds. */
#pragma once

#include "daemon/store/store.h"
#include "matrix/model/forge.h"
#include "runners/checkout/checkout.h"

typedef struct {
    gint64 id;
    char *name;
    char *url;
    char *recipe;         /* text that takes the place of the repository's own, or NULL */
    char *default_branch; /* the name that an admin has set, or NULL */
    char *remote_head;    /* the branch that the remote's HEAD named at the last checkout, or NULL */
    gboolean public;
    gboolean auto_bisect;
    Credentials *credentials;      /* or NULL */
    gint64 credentials_changed_at; /* or 0 */
    Forge *forge;                  /* or NULL */
    gint64 created_at;
} Project;

void project_free(Project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_free)
/* The branch that an admin has set, or else the remote's default branch. NULL if neither is known. */
const char *project_default_branch(const Project *project);
/* The folder of the project's git mirrors under a home. The caller frees the path. */
char *project_mirrors(const char *home, gint64 project);
/* The same for the project's cache. With no daemon, `project` is 0 and the URL identifies the project. */
char *project_cache(const char *home, gint64 project, const char *url);

/* If the project has no id, adds it and sets the id. Otherwise saves all its members but `name` and
 * `remote_head`. */
gboolean store_save_project(Store *store, Project *project, GError **error);
/* Changes nothing if the project has been given another URL meanwhile. */
gboolean store_save_remote_head(Store *store, const Project *project, GError **error);
/* Removes the project and its builds. Fails if a build is unfinished. Returns the gint64 ids of the removed
 * cells. */
GArray *store_remove_project(Store *store, gint64 id, GError **error);

Project *store_find_project(Store *store, const char *name, Visibility visibility, GError **error);
GPtrArray *store_list_projects(Store *store, Visibility visibility, const Page *page, GError **error);
