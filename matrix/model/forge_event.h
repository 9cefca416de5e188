/* An event in a repository, such as a push, in a form that is the same for every forge. */
#pragma once

#include "matrix/model/pull_request.h"
#include "matrix/model/source.h"

typedef enum {
    FORGE_EVENT_OTHER,
    FORGE_EVENT_PING,
    FORGE_EVENT_DELETION, /* of a branch or tag */
    FORGE_EVENT_CLOSING,  /* of a pull request */
    /* The remaining kinds ask for a build. They have the same names as in a tier's `on`. */
    FORGE_EVENT_PUSH,
    FORGE_EVENT_TAG,
    FORGE_EVENT_PULL_REQUEST,
    FORGE_EVENT_SCHEDULE,
} ForgeEventKind;

extern const char *const FORGE_EVENT_KIND_NAMES[];

/* Any pointer may be NULL, but an event that asks for a build always has a ref and a commit. */
typedef struct {
    ForgeEventKind kind;
    char *ref; /* in full */
    char *commit;
    char *before; /* the commit that the ref had */
    char *base;   /* the branch that a pull request is for */
    char *head;   /* the branch that a pull request is from, unless it is in a fork */
    char *tier;   /* the tier whose schedule is due */
    char *title;  /* of the commit or pull request */
    char *sender;
    char *remark; /* for FORGE_EVENT_OTHER: a description of the event */
    PullRequest *pull_request;
    gboolean from_fork;
    gboolean skip; /* the message or title says [skip ci] */
    gint64 time;   /* when a pull request changed, in seconds since 1970; or 0 */
} ForgeEvent;

void forge_event_free(ForgeEvent *event);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ForgeEvent, forge_event_free)
json_t *forge_event_to_json(const ForgeEvent *event);
ForgeEvent *forge_event_from_json(const json_t *json);

/* The event for a ref that moved to `commit`. `commit` is NULL or all zeros if the ref was deleted. */
ForgeEvent *forge_event_from_ref_move(const char *ref, const char *before, const char *commit);
/* Whether a message, which may be NULL, holds [skip ci] or the like. */
gboolean forge_event_says_skip(const char *message);
/* Reads a message, which may be NULL. Sets the event's title unless it has one, and sets `skip` if the
 * message says [skip ci]. */
void forge_event_read_message(ForgeEvent *event, const char *message);

gboolean forge_event_asks_for_build(const ForgeEvent *event);
