#include "daemon/forge/webhook_payload.h"

#include "matrix/model/error.h"

#define LONGEST_REF 1024

/* The member that a path such as "pull_request.head.sha" leads to, or NULL. */
static const json_t *member(const json_t *json, const char *path)
{
    g_auto(GStrv) keys = g_strsplit(path, ".", -1);
    for (GStrv key = keys; *key; key++)
        json = json_object_get(json, *key);
    return json;
}

static const char *text_at(const json_t *json, const char *path)
{
    return json_string_value(member(json, path));
}

static gboolean is_hash(const char *text)
{
    return text && g_regex_match_simple("\\A[[:xdigit:]]{40}\\z", text, 0, 0);
}

static const char *need_hash(const json_t *body, const char *path, GError **error)
{
    if (is_hash(text_at(body, path)))
        return text_at(body, path);
    heddle_fail(error, HEDDLE_ERROR_USAGE, "the body's \"%s\" must be the 40 digits of a commit", path);
    return NULL;
}

/* Rejects text that git would read as an expression, such as main~1. */
static const char *need_ref(const json_t *body, const char *path, GError **error)
{
    const char *ref = text_at(body, path);
    if (ref && *ref && strlen(ref) <= LONGEST_REF &&
        !g_regex_match_simple("[\\x00-\\x20\\x7f~^:?*[\\\\]|\\.\\.|@\\{", ref, 0, 0))
        return ref;
    heddle_fail(error, HEDDLE_ERROR_USAGE, "the body's \"%s\" must be the name of a git ref", path);
    return NULL;
}

static ForgeEvent *other_event(const char *what, const char *name)
{
    ForgeEvent *forge_event = g_new0(ForgeEvent, 1);
    forge_event->remark = g_strdup_printf("%s \"%.64s\"", what, name ? name : "");
    return forge_event;
}

static ForgeEvent *read_ping(G_GNUC_UNUSED const json_t *body, G_GNUC_UNUSED GError **error)
{
    ForgeEvent *forge_event = g_new0(ForgeEvent, 1);
    forge_event->kind = FORGE_EVENT_PING;
    return forge_event;
}

static const char *message_of(const json_t *body, const char *commit)
{
    size_t i;
    const json_t *listed;
    json_array_foreach (json_object_get(body, "commits"), i, listed)
        if (g_strcmp0(peek_text(listed, "id"), commit) == 0)
            return peek_text(listed, "message");
    const char *of_head = text_at(body, "head_commit.message");
    return of_head ? of_head : peek_text(body, "message");
}

static ForgeEvent *read_push(const json_t *body, GError **error)
{
    const char *ref = need_ref(body, "ref", error);
    const char *after = ref ? need_hash(body, "after", error) : NULL;
    if (!after)
        return NULL;
    if (!g_str_has_prefix(ref, "refs/")) {
        heddle_fail(error, HEDDLE_ERROR_USAGE, "the body's \"ref\" must be in full, such as refs/heads/%s",
                    ref);
        return NULL;
    }
    const char *before = peek_text(body, "before");
    ForgeEvent *forge_event = forge_event_from_ref_move(ref, is_hash(before) ? before : NULL, after);
    /* For an annotated tag, `after` is the tag's own object. */
    const char *tagged =
        text_at(body, json_object_get(body, "checkout_sha") ? "checkout_sha" : "head_commit.id");
    if (forge_event->kind == FORGE_EVENT_TAG && is_hash(tagged)) {
        g_free(forge_event->commit);
        forge_event->commit = g_ascii_strdown(tagged, -1);
    }
    forge_event_read_message(forge_event, message_of(body, forge_event->commit));
    return forge_event;
}

static ForgeEvent *read_deletion(const json_t *body, GError **error)
{
    const char *name = need_ref(body, "ref", error);
    if (!name)
        return NULL;
    const char *prefix = g_strcmp0(peek_text(body, "ref_type"), "tag") == 0 ? TAG_PREFIX : BRANCH_PREFIX;
    g_autofree char *ref = g_strconcat(g_str_has_prefix(name, prefix) ? "" : prefix, name, NULL);
    return forge_event_from_ref_move(ref, NULL, NULL);
}

/* Where a forge puts each part of a pull request. */
typedef struct {
    const char *namespace;
    const char *number, *commit, *base, *head, *title, *message, *time, *head_repository, *base_repository;
    const char *url, *diff_page, *repository_url;
    /* The former values are present only after a change. */
    const char *state, *former_title, *former_bases[2];
} PullLayout;

static gint64 read_time(const char *text)
{
    g_autoptr(GString) iso = g_string_new(text);
    g_string_replace(iso, " UTC", "Z", 1); /* as older GitLabs write it */
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(iso->str, NULL);
    return time ? g_date_time_to_unix(time) : 0;
}

/* Only a web address may become a link. */
static char *read_link(const json_t *body, const char *path)
{
    const char *url = text_at(body, path);
    return url && g_regex_match_simple("\\Ahttps?://[^/@\\s]+/[!-~]{1,500}\\z", url, 0, 0) ? g_strdup(url)
                                                                                           : NULL;
}

/* GitLab names only the user who acted, who need not be the author. */
static const char *read_author(const json_t *body)
{
    if (json_equal(member(body, "user.id"), member(body, "object_attributes.author_id")))
        return text_at(body, "user.username");
    return text_at(body, "pull_request.user.login");
}

static PullRequest *read_details(const json_t *body, const PullLayout *layout, const char *title)
{
    const json_t *visibility = member(body, "project.visibility_level"); /* GitLab's; 0 is private */
    PullRequest *details = g_new(PullRequest, 1);
    *details = (PullRequest){
        .title = g_strdup(title),
        .author = g_strndup(read_author(body), 255),
        .url = read_link(body, layout->url),
        .repository_url = read_link(body, layout->repository_url),
        .source_branch = g_strdup(need_ref(body, layout->head, NULL)),
        .source_project = json_integer_value(member(body, layout->head_repository)),
        .is_private = json_is_true(member(body, "repository.private")) ||
                      (json_is_integer(visibility) && json_integer_value(visibility) == 0),
    };
    details->diff_url = details->url ? g_strconcat(details->url, layout->diff_page, NULL) : NULL;
    return details;
}

static ForgeEvent *read_pull(const json_t *body, const PullLayout *layout, ForgeEventKind kind,
                             GError **error)
{
    json_int_t number = json_integer_value(member(body, layout->number));
    if (number <= 0) {
        heddle_fail(error, HEDDLE_ERROR_USAGE, "the body's \"%s\" must be a number", layout->number);
        return NULL;
    }
    g_autoptr(ForgeEvent) forge_event = g_new(ForgeEvent, 1);
    const json_t *head_repository = member(body, layout->head_repository);
    *forge_event = (ForgeEvent){
        .kind = kind,
        .ref = g_strdup_printf("refs/%s/%" JSON_INTEGER_FORMAT "/head", layout->namespace, number),
        .time = read_time(text_at(body, layout->time)),
        /* A pull request counts as a fork's unless the body shows that it comes from the repository
         * itself. */
        .from_fork = !json_is_integer(head_repository) ||
                     !json_equal(head_repository, member(body, layout->base_repository)),
    };
    forge_event_read_message(forge_event, text_at(body, layout->title));
    if (kind == FORGE_EVENT_CLOSING)
        return g_steal_pointer(&forge_event);

    const char *commit = need_hash(body, layout->commit, error);
    const char *base = commit ? need_ref(body, layout->base, error) : NULL;
    if (!base)
        return NULL;
    forge_event->commit = g_ascii_strdown(commit, -1);
    forge_event->base = g_strdup(base);
    forge_event->pull_request = read_details(body, layout, forge_event->title);
    forge_event->head = forge_event->from_fork ? NULL : g_strdup(text_at(body, layout->head));
    forge_event_read_message(forge_event, layout->message ? text_at(body, layout->message) : NULL);
    return g_steal_pointer(&forge_event);
}

static gboolean is_one_of(const char *action, const char *const *actions)
{
    return action && g_strv_contains(actions, action);
}

/* Whether an edit may call for a new build: it changed the base branch, or a title that said [skip ci]. */
static gboolean edit_matters(const json_t *body, const PullLayout *layout)
{
    if (is_one_of(text_at(body, layout->state), (const char *[]){"closed", "merged", NULL}))
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(layout->former_bases) && layout->former_bases[i]; i++)
        if (json_string_length(member(body, layout->former_bases[i])) > 0)
            return TRUE;
    return forge_event_says_skip(text_at(body, layout->former_title));
}

static ForgeEvent *read_pull_request(const json_t *body, GError **error)
{
    static const PullLayout LAYOUT = {
        .namespace = "pull",
        .number = "number",
        .commit = "pull_request.head.sha",
        .base = "pull_request.base.ref",
        .head = "pull_request.head.ref",
        .title = "pull_request.title",
        .time = "pull_request.updated_at",
        .head_repository = "pull_request.head.repo.id",
        .base_repository = "pull_request.base.repo.id",
        .url = "pull_request.html_url",
        .diff_page = "/files",
        .repository_url = "repository.html_url",
        .state = "pull_request.state",
        .former_title = "changes.title.from",
        .former_bases = {"changes.base.ref.from", "changes.ref.from"}, /* GitHub's, and Gitea's */
    };
    static const char *const NEW_CODE[] = {"opened",       "reopened",         "synchronize",
                                           "synchronized", "ready_for_review", NULL};
    const char *action = peek_text(body, "action");
    if (g_strcmp0(action, "closed") == 0)
        return read_pull(body, &LAYOUT, FORGE_EVENT_CLOSING, error);
    if (!is_one_of(action, NEW_CODE) && !(g_strcmp0(action, "edited") == 0 && edit_matters(body, &LAYOUT)))
        return other_event("the pull request action", action);
    ForgeEvent *forge_event = read_pull(body, &LAYOUT, FORGE_EVENT_PULL_REQUEST, error);
    /* On Gitea, any reader can open a pull request with no fork and no branch, by a push to
     * refs/for/BRANCH. */
    if (forge_event && g_strcmp0(text_at(body, "pull_request.head.ref"), forge_event->ref) == 0)
        forge_event->from_fork = TRUE;
    return forge_event;
}

static ForgeEvent *read_merge_request(const json_t *body, GError **error)
{
    static const PullLayout LAYOUT = {
        .namespace = "merge-requests",
        .number = "object_attributes.iid",
        .commit = "object_attributes.last_commit.id",
        .base = "object_attributes.target_branch",
        .head = "object_attributes.source_branch",
        .title = "object_attributes.title",
        .message = "object_attributes.last_commit.message",
        .time = "object_attributes.updated_at",
        .head_repository = "object_attributes.source_project_id",
        .base_repository = "object_attributes.target_project_id",
        .url = "object_attributes.url",
        .diff_page = "/diffs",
        .repository_url = "project.web_url",
        .state = "object_attributes.state",
        .former_title = "changes.title.previous",
        .former_bases = {"changes.target_branch.previous"},
    };
    const char *action = text_at(body, "object_attributes.action");
    if (is_one_of(action, (const char *[]){"close", "merge", NULL}))
        return read_pull(body, &LAYOUT, FORGE_EVENT_CLOSING, error);
    if (is_one_of(action, (const char *[]){"open", "reopen", NULL}) ||
        (g_strcmp0(action, "update") == 0 &&
         (text_at(body, "object_attributes.oldrev") || edit_matters(body, &LAYOUT))))
        return read_pull(body, &LAYOUT, FORGE_EVENT_PULL_REQUEST, error);
    return other_event("a merge request that brings no new commit, with the action", action);
}

#define GITLAB (1U << FORGE_GITLAB)
#define LIKE_GITHUB (1U << FORGE_GITHUB | 1U << FORGE_GITEA | 1U << FORGE_FORGEJO)
#define GENERIC (1U << FORGE_GENERIC)

static const struct {
    unsigned forges;
    const char *event;
    ForgeEvent *(*read)(const json_t *body, GError **error);
} READERS[] = {
    {LIKE_GITHUB | GENERIC, "ping", read_ping},
    {LIKE_GITHUB | GENERIC, "push", read_push},
    {LIKE_GITHUB, "delete", read_deletion},
    {LIKE_GITHUB, "pull_request", read_pull_request},
    {GITLAB, "Push Hook", read_push},
    {GITLAB, "Tag Push Hook", read_push},
    {GITLAB, "Merge Request Hook", read_merge_request},
};

static ForgeEvent *read_event(ForgeType type, const char *event, const json_t *body, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(READERS); i++)
        if ((READERS[i].forges & 1U << type) && g_strcmp0(READERS[i].event, event) == 0)
            return READERS[i].read(body, error);
    return other_event("the event", event);
}

ForgeEvent *webhook_payload_read(ForgeType type, const char *event, const json_t *body, GError **error)
{
    static const char *const SENDERS[] = {"sender.login", "user.username", "user_username"};
    ForgeEvent *forge_event = read_event(type, event, body, error);
    for (gsize i = 0; forge_event && !forge_event->sender && i < G_N_ELEMENTS(SENDERS); i++)
        forge_event->sender = g_strndup(text_at(body, SENDERS[i]), 255);
    return forge_event;
}
