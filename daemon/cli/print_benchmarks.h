/* Prints what the benchmark step of a build's cells found. */
#pragma once

#include <glib.h>

/* A cell with only a summary has its most important results printed, and the number of the others. */
void print_benchmarks(const GPtrArray *cells);
