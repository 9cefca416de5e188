#include "daemon/service/write_report.h"

#include "daemon/service/commit_status.h"
#include "daemon/service/compare.h"
#include "daemon/store/build_records.h"
#include "daemon/store/builds.h"
#include "daemon/store/projects.h"
#include "daemon/store/pull_requests.h"
#include "daemon/store/secrets.h"
#include "matrix/history/build_report.h"
#include "matrix/history/commit_status_rules.h"
#include "matrix/history/report_privacy.h"
#include "matrix/model/each.h"
#include "runners/checkout/url.h"

/* A re-run of some cells that sets the commit's status stands for the whole matrix, so it takes the other
 * cells from the builds before it. The History owns the cells. */
static GPtrArray *find_cells(History *history, const Build *build)
{
    Transaction *transaction = history->transaction;
    if (!build->request->cells || !rerun_sets_status(transaction, build->id))
        return g_ptr_array_ref((GPtrArray *)history_cells(history, build->id));
    g_autoptr(BuildSummary) rerun = builds_find_summary(transaction, build->id);
    g_autoptr(GPtrArray) builds =
        builds_list_of_commit(transaction, build->project_id, rerun ? rerun->commit : NULL);
    g_autoptr(GPtrArray) records = g_ptr_array_new_with_free_func((GDestroyNotify)build_record_free);
    EACH (const BuildSummary, other, builds) {
        BuildRecord *record =
            rerun_builds_on(builds, rerun, other) ? build_records_find(transaction, other->id) : NULL;
        if (record)
            g_ptr_array_add(records, record);
    }
    return comparison_merge_cells(records, history_cell_source(history));
}

static gboolean had_private_inputs(Transaction *transaction, const Project *project, gint64 id)
{
    g_autoptr(Build) build = id ? builds_find(transaction, id) : NULL;
    g_autofree char *text = build ? builds_find_recipe(transaction, id) : NULL;
    g_autoptr(Recipe) recipe = text ? recipe_parse(RECIPE_FILE, text, strlen(text), NULL) : NULL;
    return text && report_privacy_has_private_inputs(build, recipe, project->credentials != NULL);
}

/* Without a webhook to name it, the repository's page is its address for git, if that is a web address. */
static char *find_repository_url(const Project *project, const PullRequest *pull_request)
{
    if (pull_request && pull_request->repository_url)
        return g_strdup(pull_request->repository_url);
    g_autoptr(RepoUrl) url = repo_url_parse(project->url, NULL);
    if (!url || (url->transport != TRANSPORT_HTTP && url->transport != TRANSPORT_HTTPS) || url->user)
        return NULL;
    return g_strndup(url->text,
                     strlen(url->text) - (g_str_has_suffix(url->text, ".git") ? strlen(".git") : 0));
}

static char *find_files_url(const Project *project, const PullRequest *pull_request, const Source *source)
{
    g_autofree char *repository =
        project->forge && source ? find_repository_url(project, pull_request) : NULL;
    return repository ? forge_files_url(project->forge->type, repository, source->commit) : NULL;
}

char *report_write(Store *store, const ReportRequest *request, gboolean *has_findings, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_autoptr(Build) build = builds_find(transaction, request->build);
    g_autoptr(Project) project = build ? projects_find(transaction, build->project_id) : NULL;
    if (!project) {
        transaction_finish(transaction, error);
        return NULL;
    }
    if (request->failure) {
        build->state = BUILD_FAILED;
        g_free(build->reason);
        build->reason = g_strdup(request->failure);
    }
    g_auto(History) history = {.transaction = transaction, .project = project->id};
    g_autoptr(Build) carried = build->carried_from ? builds_find(transaction, build->carried_from) : NULL;
    const Build *built = carried ? carried : build;
    g_autoptr(GPtrArray) cells = find_cells(&history, built);
    /* A verdict that is carried from the base branch is the base's own, and so are its benchmarks. */
    gboolean is_the_bases = !request->base && g_strcmp0(built->ref, build->ref) != 0;
    g_autoptr(BuildComparison) compared =
        compare_with_cells(&history, build->id, cells, is_the_bases ? built->id : request->base);
    if (is_the_bases)
        g_ptr_array_set_size(compared->figures.changes, 0);
    g_autoptr(PullRequestRecord) record = pull_requests_find(transaction, project->id, build->ref);
    const PullRequest *pull_request = record ? record->details : NULL;
    g_auto(GStrv) secrets = secrets_read_all(transaction, project->id);
    g_autofree char *files_url = find_files_url(project, pull_request, build->source);
    gboolean is_private = !project->public && !request->run_folder;
    BuildReport report = {
        .name = project->forge ? forge_context(project->forge) : FORGE_DEFAULT_CONTEXT,
        .build = build,
        .cells = cells,
        .comparison = compared->comparison,
        .changes = compared->figures.changes,
        .base = compared->base,
        .base_commit = compared->base_commit,
        .unbuilt_base_commits =
            request->base || is_the_bases ? 0 : compare_count_unbuilt_base(&history, compared),
        .lacks_base_kernels = compared->figures.lacks_base_kernels,
        .site = request->site,
        .files_url = files_url,
        .run_folder = request->run_folder,
        .secrets = secrets,
        .follows_findings = request->follows_findings,
        .hides_machine = is_private,
        .hides_output = is_private && pull_request && !pull_request->is_private &&
                        (had_private_inputs(transaction, project, built->id) ||
                         had_private_inputs(transaction, project, compared->base)),
    };
    if (!transaction_finish(transaction, error))
        return NULL;
    if (has_findings)
        *has_findings = build_report_has_findings(&report);
    return build_report_to_markdown(&report);
}
