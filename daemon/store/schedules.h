/* Stores when each of a project's scheduled tiers is next due. */
#pragma once

#include "daemon/store/transaction.h"

typedef struct {
    char *tier;
    char *cron;
    gint64 due_at; /* 0 for a day that never comes */
} Schedule;

/* The project's Schedules, ordered by tier. */
GPtrArray *schedules_list(Transaction *transaction, gint64 project);
/* Adds the schedule, or replaces that of the same tier. */
void schedules_save(Transaction *transaction, gint64 project, const Schedule *schedule);
void schedules_delete(Transaction *transaction, gint64 project, const char *tier);
