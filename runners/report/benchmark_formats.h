/* What benchmark_report.c calls for each format. Each adds BenchmarkFigures with the names and times that the
 * report has, which may be repeated, long, or not finite. */
#pragma once

#include "matrix/model/benchmark.h"

gboolean benchmark_json_parse(const char *name, const char *text, gsize length, GPtrArray *figures,
                              GError **error);
gboolean benchmark_catch2_parse(const char *name, const char *text, gsize length, GPtrArray *figures,
                                GError **error);

#define BENCHMARK_REPORT_UNKNOWN                                                                             \
    "this is not a report of Google Benchmark (--benchmark_out), nvbench (--json), Catch2 (--reporter xml) " \
    "or pytest-benchmark (--benchmark-json)"

/* For the part of a name that many benchmarks share, and that each therefore copies. */
#define BENCHMARK_MAX_NAME_BYTES 4096
#define BENCHMARK_NAME_TOO_LONG "a name passes the limit of " G_STRINGIFY(BENCHMARK_MAX_NAME_BYTES) " bytes"
