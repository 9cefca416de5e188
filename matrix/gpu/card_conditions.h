/* Decides whether a card treated the two sides of a benchmark alike: the same clocks, and no other program.
 */
#pragma once

#include "matrix/gpu/inventory.h"

/* A card at one moment. A member is 0 if the driver does not report it. */
typedef struct {
    int sm_mhz, memory_mhz;
    int percent;        /* of the last moments in which a kernel ran */
    gint64 used_memory; /* bytes, of all programs, even those that the driver does not list */
} CardReading;

typedef struct {
    int sm_mhz, memory_mhz; /* 0 if unknown */
    gboolean under_load;    /* whether they were read while kernels ran */
} ObservedClocks;

/* The clocks at which one process ran, from the CardReadings during it. An idle card's clocks are low, so
 * readings under load decide. If the kernels were too short for any, the highest reading does. */
ObservedClocks observed_clocks_of_process(const GArray *readings);
/* The median of the ObservedClocks of a side's processes. */
ObservedClocks observed_clocks_of_side(const GArray *processes);

/* These return a sentence, which the caller frees, or NULL if all was well. */
char *observed_clocks_explain_difference(const ObservedClocks *base, const ObservedClocks *head);
/* Compares two readings from moments when none of the benchmark's processes ran. */
char *card_reading_explain_memory(const CardReading *before, const CardReading *after);
/* For a reading from such a moment. */
char *card_reading_explain_load(const CardReading *reading);
