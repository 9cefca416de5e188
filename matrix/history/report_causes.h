/* The sections of a BuildReport that list causes. Each is left out if it has none. */
#pragma once

#include "matrix/history/report_writer.h"

void report_causes_add_open(const ReportWriter *writer, DiffKind kind, const char *heading);
void report_causes_add_folded(const ReportWriter *writer, DiffKind kind, const char *heading);
