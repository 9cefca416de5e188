#include "daemon/forge/comment_delivery.h"

#include "daemon/forge/comment_request.h"
#include "daemon/service/commit_status.h"
#include "daemon/service/write_report.h"
#include "daemon/store/pull_requests.h"
#include "daemon/store/tokens.h"
#include "matrix/history/notification_rules.h"
#include "runners/system/clock.h"

typedef struct {
    Store *store;
    gint64 project;
    char *ref;
    ForgeType type;
    CommentAttempt attempt;
} Delivering;

static void delivering_free(gpointer context)
{
    Delivering *delivering = context;
    g_free(delivering->ref);
    g_free(delivering);
}

static gboolean save_before_sending(gpointer context, GError **error)
{
    Delivering *delivering = context;
    delivering->attempt.started_at = clock_now();
    CommentState state = comment_state_while_sending(&delivering->attempt);
    return store_save_comment(delivering->store, delivering->project, delivering->ref, &state, error);
}

static void read_response(gpointer context, const Response *response, SendOutcome *outcome)
{
    static const char *const ERRORS[] = {
        [COMMENT_UNREADABLE] = "the server's answer is not that of the forge's API; check forge.api_url",
        [COMMENT_NOT_EDITABLE] =
            "the forge does not let forge.token edit its comment; check the token's rights",
        [COMMENT_MAY_APPEAR] = "the forge did not confirm the new comment, and may still be making it",
    };
    const Delivering *delivering = context;
    g_autoptr(json_t) body = json_loads(response->body, JSON_ALLOW_NUL, NULL);
    CommentProgress progress = comment_rules_advance(
        &delivering->attempt, &(CommentAnswer){response->status, !response->unsent, body,
                                               comment_page_is_last(delivering->type, body), clock_now()});
    /* A rate limit says nothing about the comment or the token. */
    if (response_is_rate_limit(response))
        progress = (CommentProgress){delivering->attempt.before, COMMENT_FAILED, 0};
    if (!store_save_comment(delivering->store, delivering->project, delivering->ref, &progress.state, NULL))
        *outcome = (SendOutcome){SEND_RETRY, "the comment's state could not be saved", 0};
    else if (progress.result == COMMENT_CONTINUES)
        *outcome = (SendOutcome){SEND_CONTINUE, NULL, progress.not_before};
    else if (progress.result > COMMENT_FAILED)
        *outcome = (SendOutcome){SEND_RETRY, ERRORS[progress.result], 0};
}

static void choose_marker(CommentAttempt *attempt)
{
    g_strlcpy(attempt->marker, attempt->before.marker, sizeof attempt->marker);
    if (attempt->before.step != COMMENT_CREATE)
        return;
    /* The digest keeps the marker from looking like a token that has leaked. */
    g_autofree char *random = token_make_secret();
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, random, -1);
    g_snprintf(attempt->marker, sizeof attempt->marker, "<!-- heddle %.32s -->", digest);
}

OutgoingRequest *comment_delivery_next(Store *store, const Project *project, const OutboxMessage *message,
                                       const char *site, GError **error)
{
    static const SendHooks HOOKS = {save_before_sending, read_response, delivering_free};
    const Forge *forge = project->forge;
    const char *ref = message->pull_request;
    g_autoptr(Transaction) transaction = transaction_read(store);
    g_autoptr(PullRequestRecord) record = pull_requests_find(transaction, project->id, ref);
    g_autoptr(BuildSummary) build = record ? commit_status_find_of_pull_request(transaction, project->id, ref,
                                                                                record->commit, record->base)
                                           : NULL;
    if (!transaction_finish(transaction, error) || !build ||
        !comment_is_due(forge, build->state, record->status_refused))
        return NULL;

    CommentAttempt attempt = {.before = record->comment, .token = forge->token_changed_at};
    g_autofree char *thread = comment_thread_url(forge, pull_request_number(ref));
    comment_state_set_thread(&attempt.before, thread);
    choose_marker(&attempt);
    g_autofree char *markdown = report_write(
        store,
        &(ReportRequest){.build = build->id, .site = site, .follows_findings = attempt.before.had_findings},
        &attempt.has_findings, error);
    gboolean has_none = attempt.before.step == COMMENT_CREATE && !attempt.before.id;
    if (!markdown || (has_none && (record->is_closed || !(attempt.has_findings || record->status_refused))))
        return NULL;

    OutgoingRequest *outgoing = comment_request(forge, pull_request_number(ref), &attempt, markdown);
    outgoing->hooks = &HOOKS;
    outgoing->context =
        g_memdup2(&(Delivering){store, project->id, g_strdup(ref), forge->type, attempt}, sizeof(Delivering));
    return outgoing;
}
