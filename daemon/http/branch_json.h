/* A branch, its trend and its support table, as the API shows them. */
#pragma once

#include "daemon/store/branches.h"

json_t *branch_to_json(const Branch *branch);
json_t *branch_status_to_json(const BranchStatus *status);
json_t *trend_point_to_json(const TrendPoint *point);
/* `entries` are the SupportEntries of the status's cells. */
json_t *support_table_to_json(const char *project, const BranchStatus *status, const GPtrArray *entries);
