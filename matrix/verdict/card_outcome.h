/* Carries the verdict of a GPU step's last run into the cell's outcome. */
#pragma once

#include "matrix/verdict/step_verdict.h"

/* Raises the evidence of the cell and its architectures, or drops the results of tests that the verdict has
 * voided. The outcome's latest step must be the one that was judged, with its tests and failures. */
void card_outcome_update(Outcome *outcome, const CardObservations *card, const CardVerdict *verdict);
