/* Prepares a build in this process, in a temporary folder that local_prepare_free removes. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/store/build_queue.h"
#include "runners/job/prepare/prepare.h"

typedef struct {
    char *folder;
    char *seed;
    Prepared *prepared;
} LocalPrepare;

LocalPrepare *local_prepare_new(const Config *config, const char *url, const BuildRequest *build_request,
                                GError **error);
void local_prepare_free(LocalPrepare *local);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LocalPrepare, local_prepare_free)
