/* Summarizes what passed and failed in a build, without times, texts and ids. Most builds of a branch have
 * the same results as the build before, so a long history needs only a few summaries. */
#pragma once

#include "matrix/model/cell.h"

typedef struct ResultSummary ResultSummary;

/* Summarizes these Cells, which keep their order. */
ResultSummary *result_summary_new(const GPtrArray *cells);
void result_summary_free(ResultSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResultSummary, result_summary_free)

json_t *result_summary_to_json(const ResultSummary *summary);
ResultSummary *result_summary_from_json(const json_t *json);

int result_summary_size(const ResultSummary *summary);
/* The axes_key of a cell. */
const char *result_summary_key(const ResultSummary *summary, int cell);
/* The cell with that key, or -1. */
int result_summary_find(const ResultSummary *summary, const char *key);
/* Whether the cell passed or failed. */
gboolean result_summary_has_verdict(const ResultSummary *summary, int cell);
/* Whether the cell took the results of an earlier cell, and ran nothing itself. */
gboolean result_summary_is_reused(const ResultSummary *summary, int cell);
