/* Reads and writes cells. A cell that is not visible to the caller is reported as not found. */
#pragma once

#include "daemon/store/transaction.h"
#include "matrix/history/commit_status_rules.h"
#include "matrix/model/cell.h"
#include "matrix/model/manifest.h"

/* The build's Cells, in order. The caller owns them. */
GPtrArray *cells_read(Transaction *transaction, gint64 build);
/* NULL if there is none. */
Cell *cells_find(Transaction *transaction, gint64 id);
/* The CellResults of the build `first` and of the commit's re-runs between it and the build `before`, oldest
 * first. */
GPtrArray *cells_list_results(Transaction *transaction, gint64 project, const char *commit, gint64 first,
                              gint64 before);

/* A member that is NULL or 0 does not filter. */
typedef struct {
    gint64 project;
    gint64 build;
    const char *state;
    const json_t *axes; /* values that it must have, by axis */
} CellFilter;

GPtrArray *store_list_cells(Store *store, const CellFilter *filter, Visibility visibility, const Page *page,
                            GError **error);
Cell *store_find_cell(Store *store, gint64 id, Visibility visibility, GError **error);
/* The same, but it also finds the job of a publish step. */
Cell *store_find_log_owner(Store *store, gint64 id, Visibility visibility, GError **error);
Cell *cells_find_publish_job(Transaction *transaction, gint64 id);
/* The cell's CellState, or -1 if the cell cannot be found. */
int store_find_cell_state(Store *store, gint64 id, Visibility visibility);

/* Replaces the outcome of a cell that has failures, and the signature in its manifest. */
void cells_save_failures(Transaction *transaction, const Cell *cell);

void cells_insert(Transaction *transaction, gint64 build, const Cell *cell);
void cells_requeue_running(Transaction *transaction, gint64 build);
/* Gives this state and reason to each of the build's cells that is queued or running. */
void cells_end_unfinished(Transaction *transaction, gint64 build, CellState state, const char *reason);

/* Counts an attempt, and returns its number, from 1; or 0 on an error. */
int store_start_cell(Store *store, gint64 cell, GError **error);
/* Sets the reason of a cell that is still running; NULL takes it away. */
gboolean store_set_cell_reason(Store *store, gint64 cell, const char *reason, GError **error);
/* `manifest` and `kernels` may be NULL. */
gboolean store_finish_cell(Store *store, gint64 cell, const Outcome *outcome, const Manifest *manifest,
                           const KernelList *kernels, GError **error);
