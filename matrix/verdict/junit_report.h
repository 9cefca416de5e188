/* Writes a build as a JUnit report, for a CI system that calls `heddle run`. */
#pragma once

#include "matrix/verdict/build.h"

/* Each cell is a suite. It has a case for the cell itself and one for each of its tests. The report has a
 * failure or an error only if the build did not pass. The caller frees it. */
char *junit_report_write(const Build *build);
