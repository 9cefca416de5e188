/* Packs a long list of tests for a worker's answer. As JSON values, 100,000 tests would take the daemon
 * seconds and hundreds of megabytes. Packed, they are a JSON array of strings, each a part of the list, which
 * the daemon reads one at a time. */
#pragma once

#include "runners/job/job.h"

/* If the outcome has more tests than a cell lists, moves them all to the end of `packed_tests`. */
void packed_tests_pack(JobResult *result);
/* Returns the TestResults of one part, or NULL if the part is damaged. */
GPtrArray *packed_tests_unpack(const json_t *part, GError **error);
/* secret_mask_json for a job's answer. It also reaches the packed tests. */
void packed_tests_mask_answer(GStrv secrets, json_t *answer);
