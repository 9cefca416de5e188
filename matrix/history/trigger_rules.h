/* Decides which builds a forge event starts and cancels. Forges repeat, delay and reorder their events, and a
 * poll reports the same changes again. So each event is first compared with earlier deliveries and builds. */
#pragma once

#include "matrix/history/build_summary.h"
#include "matrix/model/delivery.h"
#include "matrix/model/forge.h"

/* The earlier delivery that has the same id from the forge. */
typedef struct {
    gint64 id;    /* 0 if there is none */
    gint64 build; /* or 0 */
    gboolean build_had_error;
} EarlierDelivery;

/* A push, a tag or a deletion that was delivered earlier. */
typedef struct {
    DeliveryVia via;
    char *after;  /* the hash that the event named; NULL for a deletion */
    char *commit; /* the same, unless `after` is an annotated tag's own object */
} RefMove;

void ref_move_free(RefMove *move);

/* What is stored that bears on an event. */
typedef struct {
    EarlierDelivery original;
    gint64 newer_delivery; /* a delivery about the same pull request that has a later time, or 0 */
    /* Needed only if trigger_may_cancel. */
    GPtrArray *unfinished; /* the BuildSummaries of the ref's unfinished builds */
    /* Needed only if the event asks for a build. */
    char *commit;       /* the event's, or the commit that an earlier checkout found for its annotated tag */
    GPtrArray *builds;  /* the BuildSummaries of that commit, newest first */
    RefMove *last_move; /* of the ref, or NULL */
    gboolean move_was_seen; /* the ref moved between the same two commits before */
} TriggerFacts;

void trigger_facts_clear(TriggerFacts *facts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TriggerFacts, trigger_facts_clear)

typedef struct {
    const BuildSummary *build;
    char *reason;
} Cancellation;

/* It borrows from the delivery and the facts. */
typedef struct {
    DeliveryResult result;
    char *reason;               /* or NULL */
    gint64 duplicate_of;        /* a build, or 0 */
    BuildRequest request;       /* what to queue, if the result is DELIVERY_STARTED */
    GPtrArray *cancellations;   /* Cancellation */
    const char *deleted_branch; /* the name of the branch to forget, or NULL */
} TriggerDecision;

void trigger_decision_free(TriggerDecision *decision);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TriggerDecision, trigger_decision_free)

/* Whether such an event can make unfinished builds of its ref pointless. */
gboolean trigger_may_cancel(const ForgeEvent *event);
/* Why the event starts no build of this project, or NULL if it does. `forge` may be NULL. The caller frees
 * the result. */
char *trigger_skip_reason(const ForgeEvent *event, const Forge *forge);
/* The delivery must have an event. `forge` may be NULL. */
TriggerDecision *trigger_decide(const Delivery *delivery, const Forge *forge, const TriggerFacts *facts);

/* The request that builds the same commit again, with the cells whose Axes are in `cells`. If `cells` is
 * empty, the whole matrix or tier is built. The request borrows from both arguments. */
BuildRequest trigger_rerun_request(const Build *build, GPtrArray *cells);
