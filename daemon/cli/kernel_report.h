/* The kernels of a build's cells, in its report and in the folder of a `heddle run`. */
#pragma once

#include "daemon/store/store.h"

/* The caller frees the path. */
char *kernel_report_path(const char *folder, gint64 cell);
/* Writes the kernels of each cell that was built to the folder. `cells` holds Cells. */
gboolean kernel_report_save(Store *store, const GPtrArray *cells, const char *folder, GError **error);
/* Says how many kernels ran, in the cells where that is known. If `folder` is not NULL, names some of those
 * that did not. */
void kernel_report_print(const GPtrArray *cells, const char *folder);
