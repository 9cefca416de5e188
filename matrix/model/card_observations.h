/* What the runner saw of the leased cards during one run of a GPU step. */
#pragma once

#include "matrix/model/json_codec.h"

/* Whether a step made real use of a card: a launch, an allocation or a copy. */
typedef enum {
    CARD_USE_NOT_RECORDED, /* the step had no card, or Heddle 0.1.0 ran it */
    CARD_USE_NONE,
    CARD_USE_UNKNOWN, /* it could not be observed */
    CARD_USE_SEEN,
} CardUse;

extern const char *const CARD_USE_NAMES[];

/* The first launch that the driver refused. */
typedef struct {
    int error;        /* a CUresult */
    char *error_name; /* "CUDA_ERROR_INVALID_VALUE", or NULL */
    char *kernel;     /* NULL unless the cell built it */
} Refusal;

typedef struct {
    /* Launches that the driver accepted. */
    gint64 of_built_kernels;
    gint64 of_other_architectures; /* the cell built these kernels, but for no sm of its label */
    gint64 of_other_kernels;
    gint64 of_unknown_kernels; /* which kernels these were could not be found out */
    gint64 refused;
    Refusal refusal;          /* if any was refused */
    gboolean used_memory;     /* it allocated or copied */
    gboolean incomplete;      /* there may have been more launches, as in a graph's conditional node */
    char *unobserved_program; /* one that loaded the driver without the audit library, or NULL */
} LaunchCounts;

void launch_counts_clear(LaunchCounts *counts);
gint64 launch_counts_accepted(const LaunchCounts *counts);
/* Whether the step may have made launches that are in none of the counts. */
gboolean launch_counts_may_lack_some(const LaunchCounts *counts);

typedef struct {
    LaunchCounts launches;
    gboolean built_kernels; /* the cell built some, or may have */
    /* The cell's architectures whose code the cards run: as it is, and by compiling its PTX. Never NULL. */
    GStrv native, jit;

    /* Each of these takes the blame for the step's result. The last two are looked for only after the last
     * run has failed. */
    char *fault;            /* a card's hardware fault, as a sentence; or NULL */
    char *trial_problem;    /* why the trial kernel no longer runs, and the fix; or NULL */
    gboolean memory_shared; /* other programs may be why a card ran out of memory */
} CardObservations;

CardObservations *card_observations_new(void);
void card_observations_free(CardObservations *card);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CardObservations, card_observations_free)

/* NULL gives NULL, in both directions. */
json_t *card_observations_to_json(const CardObservations *card);
CardObservations *card_observations_from_json(const json_t *json);
