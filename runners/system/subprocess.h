/* Runs another program to its end, for what it prints. */
#pragma once

#include <glib.h>

/* What the program prints, run with a bare environment and a deadline. The caller frees it. */
char *subprocess_run(const char *const *argv, GError **error);
/* The same with this environment, and `seconds` 0 for no deadline. The program dies with us, and the error
 * holds what it printed. */
char *subprocess_run_with(const char *const *argv, char **environment, unsigned seconds, GError **error);
