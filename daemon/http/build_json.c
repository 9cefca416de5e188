#include "daemon/http/build_json.h"

#include "daemon/http/build_history_json.h"
#include "daemon/store/pull_requests.h"
#include "matrix/model/each.h"

#define FULL_HASH_LENGTH 40

static const char *const PURPOSES[] = {
    [REQUEST_MANUAL] = "build",
    [REQUEST_EVENT] = "build",
    [REQUEST_RERUN] = "rerun",
    [REQUEST_BISECT] = "bisect",
};

/* Before the checkout, the commit is known only if the request gave it in full. The caller frees it. */
static char *known_commit(const Build *build)
{
    if (build->source && build->source->commit)
        return g_strdup(build->source->commit);
    const char *requested = build->request->commit;
    return requested && strlen(requested) == FULL_HASH_LENGTH ? g_ascii_strdown(requested, -1) : NULL;
}

static json_t *build_with_request_to_json(const Build *build)
{
    const BuildRequest *request = build->request;
    g_autofree char *commit = known_commit(build);
    json_t *json = build_to_json(build);
    json_object_update_new(json,
                           json_pack("{ss so so ss? sb so so sb}", "purpose", PURPOSES[request->kind],
                                     "rerun_of", encode_id(request->rerun_of), "commit", encode_text(commit),
                                     "event", build_request_event_name(request), "from_fork",
                                     request->from_fork, "approved_by", encode_text(request->approved_by),
                                     "base", encode_text(request->base), "background", request->background));
    return json;
}

static json_t *pull_request_to_api_json(const PullRequest *details, const char *ref)
{
    return json_pack("{sI so so so so}", "number", (json_int_t)pull_request_number(ref), "title",
                     encode_text(details->title), "author", encode_text(details->author), "url",
                     encode_text(details->url), "diff_url", encode_text(details->diff_url));
}

static gboolean add_pull_requests(Store *store, const GPtrArray *builds, const GPtrArray *documents,
                                  GError **error)
{
    g_autoptr(Transaction) transaction = transaction_read(store);
    for (guint i = 0; i < builds->len; i++) {
        const Build *build = builds->pdata[i];
        g_autoptr(PullRequestRecord) record = pull_requests_find(transaction, build->project_id, build->ref);
        json_object_set_new(documents->pdata[i], "pull_request",
                            record ? pull_request_to_api_json(record->details, build->ref) : json_null());
    }
    return transaction_finish(transaction, error);
}

GPtrArray *builds_to_api_json(Store *store, const GPtrArray *builds, GError **error)
{
    g_autoptr(GPtrArray) documents = g_ptr_array_new_with_free_func((GDestroyNotify)json_decref);
    EACH (const Build, build, builds)
        g_ptr_array_add(documents, build_with_request_to_json(build));
    return add_pull_requests(store, builds, documents, error) &&
                   build_history_add_to_json(store, builds, documents, error)
               ? g_steal_pointer(&documents)
               : NULL;
}
