/* The line that a shell prints when one of its programs crashes, and whether the script expected that. */
#pragma once

#include <glib.h>

#define SHELL_CRASH_SIGNALS \
    "(?:Segmentation fault|Bus error|Illegal instruction|Floating point exception|Aborted)"
/* bash names the script and its line. dash prints only the signal. */
#define SHELL_CRASH_BASH "(?<script>\\S+): line (?<line>\\d{1,9}): +(?:\\d+ )?" SHELL_CRASH_SIGNALS "(?: |$)"
#define SHELL_CRASH_DASH SHELL_CRASH_SIGNALS "(?: \\(core dumped\\))?$"

/* What bash says of a crash. */
typedef struct {
    char *script;
    gint64 line; /* counted from 1 */
    char *command;
} ShellCrash;

/* Returns FALSE unless the line is bash's. `crash` must start as zeroes. */
gboolean shell_crash_parse(const char *report, ShellCrash *crash);
void shell_crash_clear(ShellCrash *crash);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ShellCrash, shell_crash_clear)

/* Whether a script with this text looks at the exit status of the command that crashed. */
gboolean shell_crash_is_expected(const ShellCrash *crash, const char *text);
