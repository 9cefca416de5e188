/* The line that a shell prints when one of its programs crashes, and whether the script expected that. */
#pragma once

#include <glib.h>

#define SHELL_CRASH_SIGNALS \
    "(?:Segmentation fault|Bus error|Illegal instruction|Floating point exception|Aborted)"
/* bash names the script and its line. dash prints only the signal. */
#define SHELL_CRASH_BASH "(?<script>\\S+): line (?<line>\\d{1,9}): +(?:\\d+ )?" SHELL_CRASH_SIGNALS "(?: |$)"
#define SHELL_CRASH_DASH SHELL_CRASH_SIGNALS "(?: \\(core dumped\\))?$"

/* The script that the shell's line names, or NULL. Sets `line`. The caller frees the result. */
char *shell_crash_find_script(const char *report, gint64 *line);
/* Whether the script looks at the exit status of the command that ends on this line, counted from 1. */
gboolean shell_crash_is_expected(const char *script, gint64 line);
