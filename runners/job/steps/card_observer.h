/* Observes the leased cards during each run of a GPU step: their use, and their health. Calls NVML. */
#pragma once

#include "runners/job/steps/launch_record.h"
#include "runners/job/steps/step.h"

typedef struct CardObserver CardObserver;

/* Borrows its arguments, and adds the audit library to the steps' environment. From now on it notices
 * hardware faults. */
CardObserver *card_observer_new(const CellAttempt *attempt, const LeasedCards *leased, GError **error);
void card_observer_free(CardObserver *observer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CardObserver, card_observer_free)

/* The cards' UUIDs, with commas between them. */
const char *card_observer_uuids(const CardObserver *observer);

/* Call it before step_execute. If it fails, it concludes the outcome. */
gboolean card_observer_start(CardObserver *observer, StepRun *run);
/* After the run. Sets the kernels' launches, and puts a card that has failed in quarantine. */
CardObservations *card_observer_finish(CardObserver *observer);
/* The last run's LaunchRecord, which the observer owns. */
json_t *card_observer_launches(const CardObserver *observer);
/* After the last run, if that did not pass: looks for a cause in the machine. No step can run after this. */
void card_observer_examine_failure(CardObserver *observer, CardObservations *observed);

/* Queries the cards, and puts those that have failed in quarantine. Returns the last one's fault as a
 * sentence, which the caller frees, or NULL. */
char *card_observer_check_health(CardObserver *observer);
/* Whether another program kept one of the cards busy at the last query. */
gboolean card_observer_saw_busy_card(const CardObserver *observer);
/* Logs what it has found since the last call. A verdict's notes must come directly after the step's output,
 * so call it after them. */
void card_observer_write_notes(CardObserver *observer);
/* What must follow from what it has found in the cards and the machine. */
NextAction card_observer_next_action(const CardObserver *observer);
