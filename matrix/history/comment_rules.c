#include "matrix/history/comment_rules.h"

/* GitLab ends a request after 60 s, and GitHub after 10 s. */
#define LONGEST_REQUEST_MS 60000
/* A proxy may give up shortly before the forge behind it finishes. */
#define AFTER_SERVER_ERROR_MS 5000

static const char *const STEP_NAMES[] = {"create", "find", "edit", NULL};

json_t *comment_state_to_json(const CommentState *state)
{
    return json_pack("{ss ss ss sI sI sI sI sb}", "step", STEP_NAMES[state->step], "thread", state->thread,
                     "marker", state->marker, "id", (json_int_t)state->id, "page", (json_int_t)state->page,
                     "unsure_until", (json_int_t)state->unsure_until, "token", (json_int_t)state->token,
                     "had_findings", state->had_findings);
}

CommentState comment_state_from_json(const json_t *json)
{
    CommentState state = {
        .step = decode_name(STEP_NAMES, peek_text(json, "step"), COMMENT_CREATE),
        .id = decode_integer(json, "id"),
        .page = decode_integer(json, "page"),
        .unsure_until = decode_integer(json, "unsure_until"),
        .token = decode_integer(json, "token"),
        .had_findings = decode_boolean(json, "had_findings"),
    };
    g_strlcpy(state.thread, peek_text(json, "thread") ?: "", sizeof state.thread);
    g_strlcpy(state.marker, peek_text(json, "marker") ?: "", sizeof state.marker);
    return state;
}

void comment_state_set_thread(CommentState *state, const char *thread_url)
{
    g_autofree char *thread = g_compute_checksum_for_string(G_CHECKSUM_SHA256, thread_url, -1);
    if (g_str_equal(state->thread, thread))
        return;
    g_strlcpy(state->thread, thread, sizeof state->thread);
    state->step = *state->marker ? COMMENT_FIND : COMMENT_CREATE;
    state->id = state->page = 0;
}

CommentState comment_state_while_sending(const CommentAttempt *attempt)
{
    CommentState state = attempt->before;
    if (state.step == COMMENT_FIND)
        return state;
    state.unsure_until = attempt->started_at + LONGEST_REQUEST_MS;
    state.had_findings |= attempt->has_findings;
    if (state.step == COMMENT_CREATE) {
        g_strlcpy(state.marker, attempt->marker, sizeof state.marker);
        state.step = COMMENT_FIND;
        state.id = state.page = 0;
        state.token = attempt->token;
    }
    return state;
}

static gint64 find_in_page(const CommentState *state, const json_t *page)
{
    size_t i;
    const json_t *comment;
    json_array_foreach (page, i, comment) {
        gint64 id = decode_integer(comment, "id");
        if (state->id ? id == state->id : g_str_has_prefix(peek_text(comment, "body") ?: "", state->marker))
            return id;
    }
    return 0;
}

static CommentProgress after_find(CommentState state, const CommentAnswer *answer)
{
    if (answer->status / 100 != 2 || !json_is_array(answer->body))
        return (CommentProgress){state, answer->status / 100 == 2 ? COMMENT_UNREADABLE : COMMENT_FAILED, 0};
    gint64 found = find_in_page(&state, answer->body), known = state.id;
    if (!found && !answer->is_last_page) {
        state.page++;
        return (CommentProgress){state, COMMENT_CONTINUES, 0};
    }
    state.page = 0;
    if (!found && !known && answer->time < state.unsure_until)
        return (CommentProgress){state, COMMENT_MAY_APPEAR, 0};
    state.step = found ? COMMENT_EDIT : COMMENT_CREATE;
    state.id = found;
    state.had_findings &= found != 0;
    if (!known)
        state.unsure_until = 0;
    return (CommentProgress){state, found && known ? COMMENT_NOT_EDITABLE : COMMENT_CONTINUES, 0};
}

/* The forge has certainly not carried the write out. */
static CommentProgress after_refusal(const CommentAttempt *attempt, long status)
{
    CommentState state = attempt->before;
    if (state.step == COMMENT_CREATE) {
        state.step = state.id ? COMMENT_EDIT : COMMENT_CREATE;
        return (CommentProgress){state, COMMENT_FAILED, 0};
    }
    /* A 404 may also mean that the token has lost sight of the repository, so look before making another.
     * After a 403, a new token may be of an account that cannot edit the former account's comment. */
    state.step = status == 404                                    ? COMMENT_FIND
                 : status == 403 && state.token != attempt->token ? COMMENT_CREATE
                                                                  : COMMENT_EDIT;
    return (CommentProgress){state, state.step == COMMENT_EDIT ? COMMENT_FAILED : COMMENT_CONTINUES, 0};
}

CommentProgress comment_rules_advance(const CommentAttempt *attempt, const CommentAnswer *answer)
{
    const CommentState *before = &attempt->before;
    if (before->step == COMMENT_FIND)
        return after_find(*before, answer);
    if (!answer->was_sent || (answer->status >= 300 && answer->status < 500))
        return after_refusal(attempt, answer->status);

    CommentState state = comment_state_while_sending(attempt);
    if (answer->status >= 500 && answer->status != 504)
        state.unsure_until = MAX(before->unsure_until, answer->time + AFTER_SERVER_ERROR_MS);
    if (answer->status / 100 != 2)
        return (CommentProgress){state, COMMENT_FAILED, 0};
    if (before->step == COMMENT_CREATE && !(state.id = decode_integer(answer->body, "id")))
        return (CommentProgress){state, COMMENT_UNREADABLE, 0};
    state.step = COMMENT_EDIT;
    state.token = attempt->token;
    /* An earlier edit that got no answer could still replace this one, so this one is sent again later. */
    gboolean repeats = before->step == COMMENT_EDIT && attempt->started_at < before->unsure_until;
    state.unsure_until = repeats ? before->unsure_until : 0;
    return (CommentProgress){state, repeats ? COMMENT_CONTINUES : COMMENT_WRITTEN, state.unsure_until};
}
