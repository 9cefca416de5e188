#include "daemon/forge/status_delivery.h"

#include "daemon/forge/commit_status.h"
#include "daemon/service/commit_status.h"
#include "daemon/service/notify.h"
#include "daemon/store/builds.h"
#include "daemon/store/pull_requests.h"
#include "matrix/history/commit_status_rules.h"
#include "matrix/model/each.h"

typedef struct {
    Store *store;
    const Project *project;
    const Build *build;
    const Build *source; /* the build whose verdict it carries, or NULL */
    const char *commit, *site;
} Status;

typedef struct {
    Store *store;
    gint64 project;
    char *ref;
} Fork;

static void fork_free(gpointer context)
{
    Fork *fork = context;
    g_free(fork->ref);
    g_free(fork);
}

static void read_response_of_fork(gpointer context, const Response *response, SendOutcome *outcome)
{
    const Fork *fork = context;
    if ((response->status == 403 || response->status == 404) && !response_is_rate_limit(response) &&
        notify_status_refused(fork->store, fork->project, fork->ref, NULL))
        *outcome = (SendOutcome){SEND_CONTINUE, NULL, 0};
}

static OutgoingRequest *request_at(const Status *status, gint64 source_project, const char *ref)
{
    return commit_status_request(status->project->forge, status->build, status->source,
                                 &(StatusTarget){status->commit, source_project, ref}, status->site);
}

/* A merge request shows only the statuses of its source branch, in its source project. */
static OutgoingRequest *request_for_gitlab(const Status *status, Transaction *transaction,
                                           const BuildSummary *build)
{
    static const SendHooks FORK_HOOKS = {NULL, read_response_of_fork, fork_free};
    g_autoptr(PullRequestRecord) record = pull_requests_find(transaction, status->project->id, build->ref);
    const PullRequest *details = record ? record->details : NULL;
    if (!details || !details->source_branch ||
        (build->from_fork && (record->status_refused || !details->source_project)))
        return request_at(status, 0, build->ref_name);
    if (!build->from_fork)
        return request_at(status, 0, details->source_branch);
    OutgoingRequest *outgoing = request_at(status, details->source_project, details->source_branch);
    outgoing->hooks = &FORK_HOOKS;
    outgoing->context =
        g_memdup2(&(Fork){status->store, status->project->id, g_strdup(build->ref)}, sizeof(Fork));
    return outgoing;
}

static gboolean add_requests_for_gitlab(const Status *status, GPtrArray *requests, GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(status->store);
    g_autoptr(GPtrArray) builds = builds_list_of_commit(transaction, status->project->id, status->commit);
    g_autoptr(GPtrArray) of_refs = commit_status_list_refs(builds);
    EACH (const BuildSummary, build, of_refs)
        g_ptr_array_add(requests, request_for_gitlab(status, transaction, build));
    return transaction_finish(transaction, error);
}

OutgoingRequest *status_delivery_next(Store *store, const Project *project, const OutboxMessage *message,
                                      const char *site, GError **error)
{
    if (!forge_posts_statuses(project->forge))
        return NULL;
    g_autoptr(Build) build = commit_status_find_build(store, project->id, message->commit, error);
    g_autoptr(Build) source = NULL;
    if (build && build->carried_from &&
        !(source = store_find_build(store, build->carried_from, VISIBILITY_ALL, error)))
        return NULL;
    Status status = {store, project, build, source, message->commit, site};
    g_autoptr(GPtrArray) requests = g_ptr_array_new_with_free_func((GDestroyNotify)outgoing_request_free);
    if (!build ||
        (project->forge->type == FORGE_GITLAB && !add_requests_for_gitlab(&status, requests, error)))
        return NULL;
    if (requests->len == 0)
        g_ptr_array_add(requests, request_at(&status, 0, NULL));
    return outgoing_request_take_next(requests, message->receipt);
}
