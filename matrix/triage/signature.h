/* Makes signatures: hashes that stay the same each time the same fault occurs. */
#pragma once

#include <glib.h>

/* Returns sixteen hex digits. `subject` and `location` may be NULL. The caller frees what the functions
 * here return. */
char *signature_make(const char *kind, const char *subject, const char *location);
/* A message without its directories, temporary names, addresses and numbers. */
char *signature_scrub(const char *message);
/* A C++ name without its qualifiers, namespaces, template arguments and parameters. */
char *signature_bare_name(const char *name);
/* "scan" for src/scan.cu, for obj/scan.cu.o and for nvcc's temporary files of it. */
char *signature_file_stem(const char *path);
