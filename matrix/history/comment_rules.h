/* Keeps exactly one comment on a pull request: decides which request comes next, and what its answer means.
 *
 * Each new comment starts with a random marker, which is saved before the comment is sent. If no answer
 * comes, the thread is searched for that marker. Anyone can copy a marker, but only after our comment exists,
 * so the oldest comment that has it is ours. */
#pragma once

#include "matrix/model/json_codec.h"

typedef enum {
    COMMENT_CREATE,
    COMMENT_FIND, /* by its id if that is known, and else by its marker */
    COMMENT_EDIT,
} CommentStep;

/* All zeros before the first comment. */
typedef struct {
    CommentStep step;
    char thread[65]; /* a digest of the address of the pull request's comments */
    char marker[64];
    gint64 id;
    gint64 page;         /* how many pages COMMENT_FIND has read */
    gint64 unsure_until; /* a write that got no answer may be carried out until then */
    gint64 token;        /* the token_changed_at of the token that made the comment */
    gboolean had_findings;
} CommentState;

json_t *comment_state_to_json(const CommentState *state);
CommentState comment_state_from_json(const json_t *json);

/* An id means nothing in another repository, so there the comment is searched for by its marker. */
void comment_state_set_thread(CommentState *state, const char *thread_url);

/* One request, for `before.step`. */
typedef struct {
    CommentState before;
    char marker[64]; /* that the comment's text starts with */
    gint64 token;
    gboolean has_findings;
    gint64 started_at;
} CommentAttempt;

/* The state to save before the request goes out. It is right if no answer ever comes. */
CommentState comment_state_while_sending(const CommentAttempt *attempt);

typedef struct {
    long status;        /* 0 for no answer */
    gboolean was_sent;  /* FALSE if there was no connection */
    const json_t *body; /* or NULL */
    gboolean is_last_page;
    gint64 time;
} CommentAnswer;

typedef enum {
    COMMENT_WRITTEN,
    COMMENT_CONTINUES,    /* with the next request, once `not_before` has come */
    COMMENT_FAILED,       /* the answer says why */
    COMMENT_UNREADABLE,   /* the answer is not what the forge's API gives */
    COMMENT_NOT_EDITABLE, /* the forge lists the comment, and says to an edit that there is none */
    COMMENT_MAY_APPEAR,   /* it is not listed, but the forge may still be making it */
} CommentResult;

typedef struct {
    CommentState state;
    CommentResult result;
    gint64 not_before;
} CommentProgress;

CommentProgress comment_rules_advance(const CommentAttempt *attempt, const CommentAnswer *answer);
