/* Runs another program to its end, and returns its output. */
#pragma once

#include <glib.h>

/* Runs the program with a minimal environment and a deadline. The caller frees the output. */
char *subprocess_run(const char *const *argv, GError **error);
/* The same with this environment and deadline; 0 `seconds` means no deadline. The program is killed if this
 * process dies. The error holds what the program printed. */
char *subprocess_run_with(const char *const *argv, char **environment, unsigned seconds, GError **error);
/* The same, but `output` is set even if the program fails, unless it could not be started. */
gboolean subprocess_capture(const char *const *argv, char **environment, unsigned seconds, char **output,
                            GError **error);
