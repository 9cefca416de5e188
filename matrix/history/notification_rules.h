/* When a project's listeners are told about a regression. */
#pragma once

#include "matrix/model/regression.h"

/* A regression that has just been saved. */
typedef struct {
    gboolean was_open;  /* FALSE for a new regression */
    gboolean inherited; /* it is or was open only because the branch took it over from another branch */
    RegressionState state;
} RegressionChange;

/* Listeners hear when a regression opens and when it closes, unless it is inherited. */
gboolean notification_is_due(const RegressionChange *change);
