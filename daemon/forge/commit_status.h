/* Describes a build as a commit status, in each forge's format and within its length limit. */
#pragma once

#include "daemon/forge/outgoing_request.h"
#include "matrix/model/forge.h"
#include "matrix/verdict/build.h"

/* Returns a text such as "missing-header where cuda >= 12.9 (12 of 39 cells)". It has at most `limit`
 * characters, and none that takes four bytes in UTF-8. The caller frees it. */
char *commit_status_describe(const Build *build, int limit);

/* Only GitLab takes more than the commit. */
typedef struct {
    const char *commit;
    gint64 project;  /* the number of a fork; 0 for forge.repo */
    const char *ref; /* or NULL */
} StatusTarget;

/* `site` is the dashboard's address, with no final slash. `source` is the build whose verdict `build`
 * carries, or NULL. */
OutgoingRequest *commit_status_request(const Forge *forge, const Build *build, const Build *source,
                                       const StatusTarget *target, const char *site);
