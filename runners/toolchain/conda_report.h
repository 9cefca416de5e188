/* Reads what `create --json` prints, with micromamba, mamba or conda. */
#pragma once

#include "matrix/model/json_codec.h"

/* Whether the solver had the channel's index, and found that the specs cannot be met. */
gboolean conda_report_is_unsolvable(const json_t *report);
/* What went wrong, or NULL if the report does not say. The caller frees it. */
char *conda_report_message(const json_t *report);
/* The packages that would be installed, as {"/NAME-VERSION-BUILD": null}; NULL if it lists none. */
json_t *conda_report_packages(const json_t *report);
