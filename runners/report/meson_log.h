/* Reads Meson's testlog.json, which has the whole output of every test program. Meson's own output hides that
 * of a program that passes. The text is untrusted. */
#pragma once

#include "runners/report/test_program.h"

/* Returns the TestPrograms that passed or failed, in the log's order. `rules` may be NULL. */
GPtrArray *meson_log_read(int file, const TriageRules *rules, GStrv secrets);
