/* Reads the reports of Google Benchmark, nvbench and pytest-benchmark (JSON), and of Catch2 (XML). The text
 * is untrusted, and tells which of them it is. */
#pragma once

#include "matrix/model/benchmark.h"

#define BENCHMARKS_MAX 10000 /* in all the reports of one process */

/* Adds one BenchmarkFigure to `figures` for each benchmark that was not skipped, with the secrets masked.
 * Messages call the report `name`. A benchmark that an earlier report has gets `name` before its own. */
gboolean benchmark_report_parse(const char *name, const char *text, gsize length, GStrv secrets,
                                GPtrArray *figures, GError **error);
