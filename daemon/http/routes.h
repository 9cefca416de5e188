/* Finds the route of a request. Each file of handlers has a table of routes, which ends with a row that has
 * no method. */
#pragma once

#include "daemon/http/request.h"

#define API "/api/v1"

extern const Route PROJECT_ROUTES[];
extern const Route TOKEN_ROUTES[];
extern const Route BUILD_ROUTES[];
extern const Route CELL_ROUTES[];
extern const Route KERNEL_ROUTES[];
extern const Route KERNEL_HISTORY_ROUTES[];
extern const Route BENCHMARK_ROUTES[];
extern const Route REGRESSION_ROUTES[];
extern const Route SIGNATURE_ROUTES[];
extern const Route BRANCH_ROUTES[];
extern const Route EVENT_ROUTES[];
extern const Route WEBHOOK_ROUTES[];
extern const Route OUTBOX_ROUTES[];
extern const Route SECRET_ROUTES[];
extern const Route DAEMON_INFO_ROUTES[];
extern const Route DASHBOARD_ROUTES[];
extern const Route GPU_ROUTES[];
extern const Route TEST_HISTORY_ROUTES[];
extern const Route SESSION_ROUTES[];

/* Sets the request's route, arguments and query. If that fails, it replies with the reason and returns FALSE.
 * `path` is still escaped. */
gboolean routes_match(Request *request, const char *method, const char *path);
