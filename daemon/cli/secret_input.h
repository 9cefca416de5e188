/* Reads a secret from a file or standard input. A command line would not do, since every user of the machine
 * can read it. */
#pragma once

#include <glib.h>

/* Returns the file's text without a byte order mark or a final line end. If `path` is "-" or NULL, it reads
 * standard input; on a terminal it then prompts for `what` with the echo off. The caller frees the text. */
char *secret_input_read(const char *path, const char *what, GError **error);
