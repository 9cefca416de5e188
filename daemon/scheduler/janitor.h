/* A thread for slow clean-up that nobody waits for. Any thread may give it a task. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/store/store.h"

typedef struct Janitor Janitor;

Janitor *janitor_new(Store *store, const Config *config);
/* Waits for the queued tasks, but interrupts a sweep. */
void janitor_free(Janitor *janitor);

void janitor_remove_folder(Janitor *janitor, const char *folder);
void janitor_archive_log(Janitor *janitor, gint64 cell);
/* Removes the history of deleted projects and leftover cgroups, applies the retention, and archives each log
 * in the spool whose cell has ended. Does nothing if a sweep is already queued. */
void janitor_sweep(Janitor *janitor);
/* Judges again the failures that another version of the triage has judged, and passes their notes and
 * regressions on to the new signatures. Call it only once. */
void janitor_reclassify(Janitor *janitor);
