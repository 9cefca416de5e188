/* Reads what `ptxas -v` prints, for the spills that a cubin of an old toolkit does not state. */
#pragma once

#include "matrix/model/device_code.h"

/* Gives each kernel that has machine code and unknown spills those that the report has for its symbol and
 * architecture. Of several, the highest counts. */
void ptxas_report_fill_spills(const char *report, gsize size, DeviceCode *code);
