/* Secrets come from files or standard input, since every user of the machine can read a command line. */
#pragma once

#include <glib.h>

/* The file's text without a byte order mark or a final line end. With "-" or NULL it reads standard input,
 * and at a terminal asks for `what` without an echo. The caller frees it. */
char *secret_input_read(const char *path, const char *what, GError **error);
