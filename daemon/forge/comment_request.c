#include "daemon/forge/comment_request.h"

#include "daemon/forge/forge_api.h"

#define PAGE_SIZE 100
/* An answer repeats the comment, or lists a page of comments. */
#define MAX_RESPONSE_BYTES (32 * 1024 * 1024)
#define GITEA_ADVICE                                                                                         \
    "to comment, forge.token needs the write:issue scope, and the conversation must not be locked. Add the " \
    "scope, or turn forge.comments off"

static const struct {
    const char *pull_requests, *comments;
    const char *edit_method;
    const char *order; /* NULL if the list comes whole */
    int most_per_hour; /* of new comments; 0 for no limit */
    int gap_ms;        /* after a new comment */
    const char *advice;
} APIS[] = {
    [FORGE_GITHUB] =
        {"issues", "comments", "PATCH", "", 500, 0,
         "to comment, forge.token needs the permission \"Pull requests: write\", or the repo scope. "
         "Add that, or turn forge.comments off"},
    /* gitlab.com takes 60 new comments a minute. */
    [FORGE_GITLAB] = {"merge_requests", "notes", "PUT", "&order_by=created_at&sort=asc", 0, 1000,
                      "to comment, forge.token needs the api scope and the Reporter role. Add them, or turn "
                      "forge.comments off"},
    [FORGE_GITEA] = {"issues", "comments", "PATCH", NULL, 0, 0, GITEA_ADVICE},
    [FORGE_FORGEJO] = {"issues", "comments", "PATCH", NULL, 0, 0, GITEA_ADVICE},
};

char *comment_thread_url(const Forge *forge, gint64 number)
{
    g_autofree char *repository = forge_api_repository_url(forge, forge->repo);
    return g_strdup_printf("%s/%s/%" G_GINT64_FORMAT "/%s", repository, APIS[forge->type].pull_requests,
                           number, APIS[forge->type].comments);
}

static char *url_of_step(const Forge *forge, const char *thread, const CommentState *state)
{
    const char *order = APIS[forge->type].order;
    if (state->step == COMMENT_FIND && order)
        return g_strdup_printf("%s?per_page=%d&page=%" G_GINT64_FORMAT "%s", thread, PAGE_SIZE,
                               state->page + 1, order);
    if (state->step != COMMENT_EDIT)
        return g_strdup(thread);
    if (forge->type == FORGE_GITLAB)
        return g_strdup_printf("%s/%" G_GINT64_FORMAT, thread, state->id);
    g_autofree char *repository = forge_api_repository_url(forge, forge->repo);
    return g_strdup_printf("%s/issues/comments/%" G_GINT64_FORMAT, repository, state->id);
}

OutgoingRequest *comment_request(const Forge *forge, gint64 number, const CommentAttempt *attempt,
                                 const char *markdown)
{
    CommentStep step = attempt->before.step;
    g_autofree char *thread = comment_thread_url(forge, number);
    g_autofree char *text = g_strconcat(attempt->marker, "\n", markdown, NULL);
    const char *headline = markdown + strspn(markdown, "# ");
    OutgoingRequest *outgoing =
        forge_api_request(forge, url_of_step(forge, thread, &attempt->before),
                          step == COMMENT_FIND ? NULL : json_pack("{so}", "body", encode_text(text)),
                          g_strndup(headline, strcspn(headline, "\n")));
    outgoing->advice = APIS[forge->type].advice;
    outgoing->max_response_bytes = MAX_RESPONSE_BYTES;
    /* An edit that would repeat the new comment is not sent. */
    if (step != COMMENT_FIND)
        outgoing_request_set_digest(outgoing, thread, text);
    if (step == COMMENT_EDIT)
        outgoing->method = APIS[forge->type].edit_method;
    if (step == COMMENT_CREATE) {
        outgoing->never_repeated = TRUE;
        outgoing->most_per_hour = APIS[forge->type].most_per_hour;
        outgoing->gap_ms = MAX(outgoing->gap_ms, APIS[forge->type].gap_ms);
    }
    return outgoing;
}

gboolean comment_page_is_last(ForgeType type, const json_t *page)
{
    /* GitLab removes what the token may not see from a page after cutting it, so a short page proves nothing.
     */
    return !APIS[type].order || json_array_size(page) < (type == FORGE_GITLAB ? 1 : PAGE_SIZE);
}
