/* Stores projects: the repositories that the daemon builds. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/model/forge.h"
#include "runners/checkout/checkout.h"

typedef struct {
    gint64 id;
    char *name;
    char *url;
    char *recipe;         /* text that takes the place of the repository's own, or NULL */
    char *recipe_file;    /* see recipe_file.h */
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

/* Sets the project's id. Fails if its name is taken. */
gboolean store_save_project(Store *store, Project *project, GError **error);
/* Saves all members but `name` and `remote_head`. */
void projects_update(Transaction *transaction, const Project *project);
void projects_clear_remote_head(Transaction *transaction, gint64 id);
/* Changes nothing if the project has been given another URL meanwhile. */
gboolean store_save_remote_head(Store *store, const Project *project, GError **error);

/* Fails the transaction and returns NULL if there is no such project. */
Project *projects_find(Transaction *transaction, gint64 id);
Project *store_find_project(Store *store, const char *name, Visibility visibility, GError **error);
GPtrArray *store_list_projects(Store *store, Visibility visibility, const Page *page, GError **error);
