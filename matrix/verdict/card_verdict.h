/* The rules for a step that ran on cards: what its launches show, and when the machine is to blame. */
#pragma once

#include "matrix/verdict/verdict_draft.h"

/* The last part of step_verdict_decide, for observations that have a `card`. */
void card_verdict_judge(const VerdictDraft *draft);
/* What the launches of a step show, if the machine is not to blame. The caller frees the reason. */
CardVerdict card_verdict_of_launches(const CardObservations *card);
