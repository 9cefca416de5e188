/* A thread for the slow tidying that nobody waits for. Any thread may hand it work. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/store/store.h"

typedef struct Janitor Janitor;

Janitor *janitor_new(Store *store, const Config *config);
/* Finishes what it was given first, but for a round. */
void janitor_free(Janitor *janitor);

void janitor_remove_folder(Janitor *janitor, const char *folder);
void janitor_archive_log(Janitor *janitor, gint64 cell);
/* Sweeps up cgroups, applies the retention, and archives each log in the spool whose cell has ended. Does
 * nothing while a round is already waiting. */
void janitor_sweep(Janitor *janitor);
