/* Something that happened in a repository, in words that are the same for every forge. */
#pragma once

#include "daemon/forge/forge.h"
#include "matrix/model/source.h"

typedef enum {
    NEWS_OTHER,
    NEWS_PING,
    NEWS_DELETION, /* of a branch or tag */
    NEWS_CLOSING,  /* of a pull request */
    /* The rest ask for a build, and are named as in a tier's `on`. */
    NEWS_PUSH,
    NEWS_TAG,
    NEWS_PULL_REQUEST,
    NEWS_SCHEDULE,
} NewsKind;

extern const char *const NEWS_KIND_NAMES[];

/* Any pointer may be NULL, but what asks for a build has its ref and commit. */
typedef struct {
    NewsKind kind;
    char *ref; /* in full */
    char *commit;
    char *before; /* the commit that the ref had */
    char *base;   /* the branch that a pull request is for */
    char *head;   /* and the one that it is from, unless that is a fork's */
    char *tier;   /* whose schedule it is */
    char *title;  /* of the commit or pull request */
    char *sender;
    char *remark; /* for NEWS_OTHER: what it was */
    gboolean from_fork;
    gboolean skip; /* it says [skip ci] */
    gint64 time;   /* when a pull request changed, in seconds since 1970; or 0 */
} News;

void news_free(News *news);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(News, news_free)
json_t *news_to_json(const News *news);
News *news_from_json(const json_t *json);

/* A ref's move to a commit, which is NULL or all zeros if it was deleted. */
News *news_of_move(const char *ref, const char *before, const char *commit);
/* Whether a message, which may be NULL, holds [skip ci] or the like. */
gboolean news_says_skip(const char *message);
/* Takes the title, unless it has one, and any wish to be skipped from a message, which may be NULL. */
void news_read_message(News *news, const char *message);

/* Why it asks for no build of this project, or NULL. `forge` may be NULL. The caller frees it. */
char *news_objection(const News *news, const Forge *forge);
