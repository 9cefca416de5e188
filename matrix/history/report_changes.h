/* The sections of a BuildReport on benchmarks, kernels and artifacts. */
#pragma once

#include "matrix/history/report_writer.h"

void report_changes_add(const ReportWriter *writer);

gboolean report_changes_has_findings(const BuildReport *report);
/* Whether some cell's benchmarks were skipped or have no verdict. */
gboolean report_changes_has_gaps(const BuildReport *report);
