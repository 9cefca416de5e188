#include "daemon/service/explain.h"

#include "daemon/service/branches.h"
#include "daemon/store/projects.h"
#include "daemon/store/signatures.h"
#include "matrix/model/each.h"
#include "matrix/recipe/recipe_file.h"
#include "matrix/triage/explainer.h"

typedef struct {
    Store *store;
    Visibility visibility;
} Viewer;

static gboolean has_signature(const char *name, const char *signature, gpointer context)
{
    const Viewer *viewer = context;
    g_autoptr(Project) project = store_find_project(viewer->store, name, viewer->visibility, NULL);
    g_autoptr(SignatureSummary) summary =
        project ? store_find_signature(viewer->store, signature, project->id, viewer->visibility, NULL)
                : NULL;
    return summary != NULL;
}

static Recipe *find_recipe(Store *store, gint64 project)
{
    g_autofree char *text = branch_find_default_recipe(store, project);
    return text ? recipe_parse(RECIPE_FILE, text, strlen(text), NULL) : NULL;
}

static gboolean add_projects(Explainer *explainer, const Viewer *viewer, GError **error)
{
    Page all = {G_MAXINT64, G_MAXINT};
    g_autoptr(GPtrArray) projects = store_list_projects(viewer->store, viewer->visibility, &all, error);
    if (!projects)
        return FALSE;
    EACH (const Project, project, projects) {
        g_autoptr(Recipe) recipe = find_recipe(viewer->store, project->id);
        if (recipe)
            explainer_add_project(explainer, project->name, g_steal_pointer(&recipe->triage));
    }
    return TRUE;
}

GPtrArray *explain_log(Store *store, const GString *log, gint64 project, Visibility visibility,
                       char **recognised, GError **error)
{
    Viewer viewer = {store, visibility};
    g_autoptr(Recipe) recipe = project ? find_recipe(store, project) : NULL;
    g_autoptr(Explainer) explainer = explainer_new(recipe ? recipe->triage : NULL);
    if (!project && !add_projects(explainer, &viewer, error))
        return NULL;
    explainer_feed(explainer, log->str, log->len);
    const char *name;
    GPtrArray *failures = explainer_finish(explainer, has_signature, &viewer, &name);
    *recognised = g_strdup(name);
    return failures;
}
