/* Something that happened in a repository, in words that are the same for every forge. */
#pragma once

#include "daemon/forge/forge.h"
#include "matrix/model/source.h"

typedef enum {
    FORGE_EVENT_OTHER,
    FORGE_EVENT_PING,
    FORGE_EVENT_DELETION, /* of a branch or tag */
    FORGE_EVENT_CLOSING,  /* of a pull request */
    /* The rest ask for a build, and are named as in a tier's `on`. */
    FORGE_EVENT_PUSH,
    FORGE_EVENT_TAG,
    FORGE_EVENT_PULL_REQUEST,
    FORGE_EVENT_SCHEDULE,
} ForgeEventKind;

extern const char *const FORGE_EVENT_KIND_NAMES[];

/* Any pointer may be NULL, but what asks for a build has its ref and commit. */
typedef struct {
    ForgeEventKind kind;
    char *ref; /* in full */
    char *commit;
    char *before; /* the commit that the ref had */
    char *base;   /* the branch that a pull request is for */
    char *head;   /* and the one that it is from, unless that is a fork's */
    char *tier;   /* whose schedule it is */
    char *title;  /* of the commit or pull request */
    char *sender;
    char *remark; /* for FORGE_EVENT_OTHER: what it was */
    gboolean from_fork;
    gboolean skip; /* it says [skip ci] */
    gint64 time;   /* when a pull request changed, in seconds since 1970; or 0 */
} ForgeEvent;

void forge_event_free(ForgeEvent *event);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ForgeEvent, forge_event_free)
json_t *forge_event_to_json(const ForgeEvent *event);
ForgeEvent *forge_event_from_json(const json_t *json);

/* A ref's move to a commit, which is NULL or all zeros if it was deleted. */
ForgeEvent *forge_event_from_ref_move(const char *ref, const char *before, const char *commit);
/* Whether a message, which may be NULL, holds [skip ci] or the like. */
gboolean forge_event_says_skip(const char *message);
/* Takes the title, unless it has one, and any wish to be skipped from a message, which may be NULL. */
void forge_event_read_message(ForgeEvent *event, const char *message);

/* Why it asks for no build of this project, or NULL. `forge` may be NULL. The caller frees it. */
char *forge_event_skip_reason(const ForgeEvent *event, const Forge *forge);
