/* Which GPU architecture's code serves which. An architecture is named as on the sm axis: "90", "90a",
 * "100f". */
#pragma once

#include <glib.h>

/* Whether code for `built` is code for the architecture `label`. sm_120a and sm_120f code runs on every
 * sm_120 card, so it is code for "120". Plain sm_90 code lacks the features of "90a", so it is no code for
 * that. */
gboolean architecture_is_for(const char *built, const char *label);

/* Whether a card of this compute capability, such as 86, can load machine code or PTX for `built`. */
gboolean architecture_runs_on(const char *built, gboolean is_ptx, int card);
