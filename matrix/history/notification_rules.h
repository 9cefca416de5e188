/* When a project's listeners are told about a regression. */
#pragma once

#include "matrix/history/regression.h"

/* A regression that has just been saved. */
typedef struct {
    gboolean was_open;  /* FALSE for a new regression */
    gboolean inherited; /* it was open only because the branch took it over from another branch */
    RegressionState state;
} RegressionChange;

/* Listeners hear when a regression opens and when it closes. They did not hear that an inherited regression
 * opened, so they do not hear that it closed. */
gboolean notification_is_due(const RegressionChange *change);
