/* Upgrades an outcome that was stored without observations and without the origins of its failures, as
 * Heddle 0.1.0 stored them. Such an outcome holds these facts only in its messages, so this file alone reads
 * the wording of those messages. */
#pragma once

#include "matrix/model/outcome.h"
#include "matrix/verdict/stored_log.h"

/* Sets the origin of each failure, of which there must be one. Returns the observations that the outcome and
 * its log imply: how the step ended, and where its output is. They have no limit, check or failed case.
 * Returns NULL if the log cannot be read. */
StepObservations *old_outcome_upgrade(Outcome *outcome, const StoredLog *log, GError **error);
