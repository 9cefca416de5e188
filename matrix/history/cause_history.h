/* What a project's history says about one cause of a build: whether it is new, and since when it fails. */
#pragma once

#include "matrix/model/regression.h"

typedef enum {
    NOVELTY_UNKNOWN,
    NOVELTY_OLD,
    NOVELTY_NEW,
} Novelty;

/* What is stored about the cause. */
typedef struct {
    Novelty against_base; /* from the comparison with the build's base */
    gboolean muted;
    gint64 regression; /* of the signature on the build's branch, or 0 */
    RegressionState state;
    GPtrArray *episodes; /* of that regression; empty without one */
} CauseFacts;

void cause_facts_clear(CauseFacts *facts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CauseFacts, cause_facts_clear)

typedef struct {
    Novelty novelty;
    gboolean muted;
    gint64 regression; /* these two are set only if the build lies in an episode */
    char *since;       /* the first bad commit */
} CauseHistory;

/* A regression knows best. Outside its episodes, the comparison with the build's base must do. */
CauseHistory *cause_history_new(const CauseFacts *facts, gint64 build);
void cause_history_free(CauseHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CauseHistory, cause_history_free)
